package app

import (
	"fmt"
	"io"
	"runtime/debug"

	"github.com/reeve-k8s/reeve/cmd/internal/release"
)

// The values of --version, as in kube-controller-manager.
const (
	versionOff   = "false"
	versionShort = "true"
	versionRaw   = "raw"
)

func printVersion(w io.Writer, form string) error {
	text := programName + " " + release.Version() + "\n"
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
