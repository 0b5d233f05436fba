// Package app is the daemon's command line, and its table of controllers.
package app

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/featuregate"
	logsapi "k8s.io/component-base/logs/api/v1"
	// This registers --logging-format=json.
	_ "k8s.io/component-base/logs/json/register"
	"k8s.io/component-base/term"

	"github.com/reeve-k8s/reeve/cmd/internal/annotationflags"
	"github.com/reeve-k8s/reeve/cmd/internal/flagerror"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/staging/manager"
)

const programName = "reeve-controller-manager"

// NewCommand returns the daemon's command.
func NewCommand() *cobra.Command {
	o := newOptions()
	cmd := &cobra.Command{
		Use: programName,
		Long: "Reeve runs Kubernetes controllers in one process, on one set of caches. It runs beside\n" +
			"kube-controller-manager, and takes a controller over only once that has let it go.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf(
					"unexpected argument %q: write a list without spaces or in quotes, and a boolean as --flag=false",
					args[0],
				)
			}
			return nil
		},
		SilenceUsage: true,
		RunE:         func(cmd *cobra.Command, _ []string) error { return run(cmd, o) },
	}
	sections := o.flags()
	for _, section := range sections.FlagSets {
		cmd.Flags().AddFlagSet(section)
	}
	cmd.SetFlagErrorFunc(flagerror.Explain)
	columns, _, _ := term.TerminalSize(cmd.OutOrStdout()) // 0, which means no wrapping, if it is no terminal
	cliflag.SetUsageAndHelpFunc(cmd, sections, columns)
	return cmd
}

func run(cmd *cobra.Command, o *options) error {
	if o.version != versionOff {
		return printVersion(cmd.OutOrStdout(), o.version)
	}
	// The gates matter to logging alone, where they turn on per-controller loggers.
	gates := featuregate.NewFeatureGate()
	if err := logsapi.AddFeatureGates(gates); err != nil {
		return err
	}
	limitVerbosity(o.logs)
	if err := logsapi.ValidateAndApply(o.logs, gates); err != nil {
		return fmt.Errorf("--logging-format, -v or --vmodule: %w", err)
	}
	if err := checkFiles(cmd.Flags()); err != nil {
		return err
	}
	o.parsed, o.settings = cmd.Flags(), stockflags.Values(cmd.Flags())
	annotationflags.Publish(cmd.Flags(), o.settings)

	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once
	return manager.Run(ctx, o.manager)
}
