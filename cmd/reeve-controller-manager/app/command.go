// Package app is the daemon's command line, and its table of controllers.
package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	cliflag "k8s.io/component-base/cli/flag"
	logsapi "k8s.io/component-base/logs/api/v1"
	// This registers --logging-format=json.
	_ "k8s.io/component-base/logs/json/register"
	"k8s.io/component-base/term"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/cmd/internal/annotationflags"
	"github.com/reeve-k8s/reeve/cmd/internal/flagerror"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/staging/manager"
)

const programName = "reeve-controller-manager"

// NewCommand returns the command of a daemon that runs beside kube-controller-manager.
func NewCommand() *cobra.Command {
	cmd := newCommand(newOptions(Controllers()))
	cmd.Long = "Reeve runs Kubernetes controllers in one process, on one set of caches. Under this name it runs beside\n" +
		"kube-controller-manager, and takes a controller over only once that has let it go. Under the name\n" +
		"kube-controller-manager it takes that program's place: see '" + programName + " try --help'."
	cmd.CompletionOptions.DisableDefaultCmd = true
	cmd.AddCommand(newTryCommand())
	return cmd
}

func newCommand(o *options) *cobra.Command {
	cmd := &cobra.Command{
		Use: o.name,
		Args: func(_ *cobra.Command, args []string) error {
			// Some launchers pass empty arguments.
			if unexpected := cmp.Or(args...); unexpected != "" {
				return fmt.Errorf(
					"unexpected argument %q: write a list without spaces or in quotes, and a boolean as --flag=false",
					unexpected,
				)
			}
			return nil
		},
		SilenceUsage: true,
		RunE:         func(cmd *cobra.Command, _ []string) error { return run(cmd, cmd.Flags(), o) },
	}
	setFlags(cmd, o.sections)
	return cmd
}

func setFlags(cmd *cobra.Command, sections cliflag.NamedFlagSets) {
	for _, section := range sections.FlagSets {
		cmd.Flags().AddFlagSet(section)
	}
	cmd.SetFlagErrorFunc(flagerror.Explain)
	columns, _, _ := term.TerminalSize(cmd.OutOrStdout()) // 0, which means no wrapping, if it is no terminal
	cliflag.SetUsageAndHelpFunc(cmd, sections, columns)
}

func run(cmd *cobra.Command, flags *pflag.FlagSet, o *options) error {
	if o.version != versionOff {
		return printVersion(cmd.OutOrStdout(), o.version)
	}
	gates, err := applyGates(o.manager.FeatureGates())
	if err != nil {
		return err
	}
	limitVerbosity(o.logs)
	klog.StopFlushDaemon() // it reads the logger without a lock. The next call replaces that, and starts it again
	if err := logsapi.ValidateAndApply(o.logs, gates); err != nil {
		return fmt.Errorf("%s: %w", logFlags, err)
	}
	ignored, err := givenIgnoredFlags(flags)
	if err := cmp.Or(err, checkFiles(flags), publishConfig(flags)); err != nil {
		return err
	}
	o.parsed, o.settings = flags, stockflags.Values(flags)
	annotationflags.Publish(flags, o.settings)
	o.ignored = ignored

	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	return manager.Run(ctx, o.manager)
}
