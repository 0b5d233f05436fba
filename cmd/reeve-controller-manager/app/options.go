package app

import (
	"cmp"
	"fmt"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	cliflag "k8s.io/component-base/cli/flag"
	logsapi "k8s.io/component-base/logs/api/v1"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/cmd/internal/release"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	"github.com/reeve-k8s/reeve/pkg/controller/job"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

const securePort = 10262

// options holds the flags that are in no controller's row.
type options struct {
	name     string
	sections cliflag.NamedFlagSets
	manager  *manager.Options
	logs     *logsapi.LoggingConfiguration
	version  string
	settings map[string]string
	// parsed is the command line, from when it has been parsed.
	parsed  *pflag.FlagSet
	ignored []ignoredFlag
}

// newOptions has the defaults of a daemon beside stock, but for some changes.
func newOptions(rows manager.Table, changes ...func(*manager.Program)) *options {
	o := &options{logs: logsapi.NewLoggingConfiguration()}
	program := manager.Program{
		Name:           programName,
		Version:        release.Version(),
		SecurePort:     securePort,
		Controllers:    rows,
		PodAnnotations: append([]string{corev1.PodDeletionCost, midonetv1.MACAddressAnnotation}, job.PodAnnotations...),
		Settings:       func() map[string]string { return o.settings },
		AdoptStock:     o.adoptStock,
		OnStart:        o.logIgnored,
	}
	for _, change := range changes {
		change(&program)
	}
	o.name, o.manager = program.Name, manager.NewOptions(program)
	o.manager.AddFlags(&o.sections)
	logsapi.AddFlags(o.logs, o.sections.FlagSet("logs"))

	global := o.sections.FlagSet("global")
	global.BoolP("help", "h", false, "Print this help.")
	global.StringVar(&o.version, "version", versionOff,
		"Print the version and exit. --version=raw adds how the program was built.")
	global.Lookup("version").NoOptDefVal = versionShort
	return o
}

func (o *options) lookUp(name string) (flag *pflag.Flag) {
	for _, section := range o.sections.FlagSets {
		flag = cmp.Or(flag, section.Lookup(name))
	}
	return flag
}

func (o *options) logIgnored(logger klog.Logger) {
	for _, flag := range o.ignored {
		logger.Info("Ignoring a flag", "flag", "--"+flag.name, "reason", flag.reason)
	}
}

// adoptStock gives shadows stock's value of each flag that they were not given.
func (o *options) adoptStock(pods []stockpod.Pod, shadows func(controller string) bool) error {
	if len(pods) == 0 {
		return nil
	}
	for _, flag := range stockflags.Shared {
		// Stock's files are on its machine, and a shadow can run anywhere.
		if !shadows(flag.Controller) || o.parsed.Changed(flag.Name) || flag.Kind == stockflags.File {
			continue
		}
		values, err := flag.Agreed(pods)
		for _, value := range values {
			err = cmp.Or(err, o.parsed.Set(flag.Name, value))
		}
		if err != nil {
			return fmt.Errorf("%w; or give the shadow --%s", err, flag.Name)
		}
	}
	return nil
}
