package app

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/reeve-k8s/reeve/cmd/internal/release"
)

// The values of --version, as in kube-controller-manager.
const (
	versionOff   = "false"
	versionShort = "true"
	versionRaw   = "raw"
)

var buildInfo = metrics.NewGaugeVec(&metrics.GaugeOpts{
	Name: "reeve_build_info",
	Help: "Always 1. The labels give the release of Reeve, as --version prints it, and of Go.",
}, []string{"version", "go_version"})

func init() {
	legacyregistry.MustRegister(buildInfo)
	buildInfo.WithLabelValues(release.Version(), runtime.Version()).Set(1)
}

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
