package cluster

import "syscall"

// childAttributes keep Ctrl-C from reaching a child before its turn, and end it
// even if this process is killed outright.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
