package app

import (
	"fmt"
	"io"
	"runtime/debug"
)

// The values of --version, as in kube-controller-manager.
const (
	versionOff   = "false"
	versionShort = "true"
	versionRaw   = "raw"
)

// version is what the Go toolchain derived from git.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func printVersion(w io.Writer, form string) error {
	text := programName + " " + version() + "\n"
	switch form {
	case versionShort:
	case versionRaw:
		if info, ok := debug.ReadBuildInfo(); ok {
			text += info.String()
		}
	default:
		return fmt.Errorf("--version takes no value but %q, not %q", versionRaw, form)
	}
	_, err := io.WriteString(w, text)
	return err
}
