//go:build !linux

package cluster

import "syscall"

// childAttributes leave a child in this process group, so that Ctrl-C ends it:
// only Linux can tie a child's life to its parent's.
func childAttributes() *syscall.SysProcAttr { return nil }
