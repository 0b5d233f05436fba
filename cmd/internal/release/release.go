// Package release knows which release of Reeve a program is.
package release

import "runtime/debug"

// Version is what the Go toolchain derived from git.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
