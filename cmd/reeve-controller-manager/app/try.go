package app

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/kubernetes"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	cliflag "k8s.io/component-base/cli/flag"
	logsapi "k8s.io/component-base/logs/api/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/flagerror"
	"github.com/reeve-k8s/reeve/cmd/internal/refusals"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

type tryOptions struct {
	kubeconfig       string
	duration, settle time.Duration
}

func newTryCommand() *cobra.Command {
	var o tryOptions
	cmd := &cobra.Command{
		Use: "try FILE",
		Long: "Say whether Reeve could take the place of a kube-controller-manager, and change nothing. FILE holds that\n" +
			"program's static pod, systemd unit or command line, and - is standard input. Run this on its machine, as a user\n" +
			"who can read its keys. It checks the flags, the keys, the rights and the cluster's volumes and devices,\n" +
			"and then shadows every controller.\n" +
			"It exits with 1 if a check fails, 2 if a shadow disagrees, and 3 if one cannot tell.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("try takes one file, such as /etc/kubernetes/manifests/kube-controller-manager.yaml")
			}
			return nil
		},
		SilenceUsage: true,
		RunE:         func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	var sections cliflag.NamedFlagSets
	flags := sections.FlagSet("try")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "",
		"A kubeconfig that may read everything, for the shadows. By default, $KUBECONFIG or ~/.kube/config.")
	flags.DurationVar(&o.duration, "shadow-for", time.Minute, "How long to shadow. With 0, only the checks are made.")
	flags.DurationVar(&o.settle, "shadow-settle", 10*time.Second,
		"How long kube-controller-manager gets to make a shadow's write unnecessary.")
	setFlags(cmd, sections)
	return cmd
}

func (o tryOptions) run(cmd *cobra.Command, source string) error {
	command, err := stockflags.ReadCommandLine(cmd.InOrStdin(), source)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	args := command.Arguments()
	cmd.SetOut(cmd.OutOrStdout()) // or cobra prints to stderr
	plan, err := checkInPlace(cmd, args)
	if err != nil || o.duration == 0 {
		return err
	}

	// Stock's identity may list everything but get little, and a shadow requests no token. So the shadows have their own.
	cmd.Printf("Shadowing for %s.\n", o.duration)
	shadows := newInPlaceOptions(Controllers(), func(p *manager.Program) {
		p.NoDefaultKubeconfig = false
		p.ReadControllers = func([]string) []string { return nil } // none runs, whatever stock's list says
		for i, row := range p.Controllers {
			p.Controllers[i].DisabledByDefault = !plans(plan, row.Name)
		}
	})
	flags, err := parse(shadows, append(args, "--shadow=*", "--kubeconfig="+o.kubeconfig, "--master=", "--secure-port=0",
		"--shadow-for="+o.duration.String(), "--shadow-settle="+o.settle.String(), "--v=0"))
	if err != nil {
		return err
	}
	return run(cmd, flags, shadows)
}

// parse reads a command line as the daemon would.
func parse(o *options, args []string) (*pflag.FlagSet, error) {
	cmd := newCommand(o)
	cmd.SetGlobalNormalizationFunc(cliflag.WordSepNormalizeFunc)
	if err := cmd.ParseFlags(args); err != nil {
		return nil, flagerror.Explain(cmd, err)
	}
	return cmd.Flags(), cmd.ValidateArgs(cmd.Flags().Args())
}

// checkInPlace prints what it finds, up to the first fault.
func checkInPlace(cmd *cobra.Command, args []string) (plan manager.Plan, _ error) {
	o := newInPlaceOptions(Controllers())
	flags, err := parse(o, args)
	if err != nil {
		return plan, fmt.Errorf("the command line would be refused: %w", err)
	}
	ignored, ignoredErr := givenIgnoredFlags(flags)
	gatesErr := checkGatesAndLogs(o)
	filesErr := checkFiles(flags)
	plan, err = o.manager.Plan()
	if err := cmp.Or(ignoredErr, gatesErr, filesErr, err); err != nil {
		return plan, fmt.Errorf("the command line would be refused: %w", err)
	}
	cmd.Println("Reeve accepts the command line.")
	for _, flag := range ignored {
		cmd.Printf("  --%s is ignored: %s.\n", flag.name, flag.reason)
	}
	if drivers := flexDrivers(flags.Lookup(flexDriverFolder).Value.String()); len(drivers) > 0 {
		cmd.Printf("  Warning: --%s holds the drivers %q, which Reeve does not run.\n", flexDriverFolder, drivers)
	}
	if err := checkKeys(flags); err != nil {
		return plan, err
	}
	cmd.Println("Its keys and certificates can be read.")
	missing, err := missingRights(cmd.Context(), plan)
	if err != nil {
		return plan, fmt.Errorf("cannot check the rights: %w", err)
	}
	for _, line := range missing {
		cmd.Println(" ", line)
	}
	if len(missing) > 0 {
		return plan, errors.New("rights are missing. For add-ons, apply what kubectl reeve manifests --in-place prints")
	}
	cmd.Println("It has the rights that it needs.")
	return plan, checkWork(cmd, plan)
}

func checkGatesAndLogs(o *options) error {
	gates, err := applyGates(o.manager.FeatureGates())
	if err != nil {
		return err
	}
	limitVerbosity(o.logs)
	if problems := logsapi.Validate(o.logs, gates, nil); len(problems) > 0 {
		return fmt.Errorf("%s: %w", logFlags, problems.ToAggregate())
	}
	return nil
}

// checkWork fails if the cluster depends on something that stock does and Reeve refuses to do.
func checkWork(cmd *cobra.Command, plan manager.Plan) error {
	const mostNames = 5
	client, err := kubernetes.NewForConfig(plan.Config)
	if err != nil {
		return err
	}
	refused := false
	for _, check := range refusals.Checks {
		if !plans(plan, check.Controller) {
			continue
		}
		names, err := check.Find(cmd.Context(), client)
		if err != nil {
			return fmt.Errorf("cannot check %s: %w", check.Subject, err)
		}
		if len(names) > 0 {
			refused = true
			// Quoted, since a kubelet chooses the names of its volumes.
			first := fmt.Sprintf("%q", names[:min(len(names), mostNames)])
			cmd.Printf("  "+check.Consequence+" (%d in all).\n", first, len(names))
		}
	}
	if refused {
		return errors.New("the cluster has work that Reeve would leave undone")
	}
	cmd.Println("The cluster has no work that Reeve refuses.")
	return nil
}

func plans(plan manager.Plan, controller string) bool {
	return slices.ContainsFunc(plan.Controllers, func(row manager.Descriptor) bool { return row.Name == controller })
}

func checkKeys(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		var loadErr error
		stem, isKey := strings.CutSuffix(flag.Name, "-key-file")
		switch path := flag.Value.String(); {
		case path == "":
		case flag.Name == stockpod.ServiceAccountKeyFile:
			_, loadErr = keyutil.PrivateKeyFromFile(path)
		case flag.Name == stockflags.RootCAFile:
			_, loadErr = certutil.CertsFromFile(path)
		case flag.Name == "tls-private-key-file":
			_, loadErr = tls.LoadX509KeyPair(flags.Lookup("tls-cert-file").Value.String(), path)
		case isKey && strings.HasPrefix(flag.Name, signingFlagPrefix):
			_, loadErr = tls.LoadX509KeyPair(flags.Lookup(stem+"-cert-file").Value.String(), path)
		}
		if loadErr != nil {
			err = cmp.Or(err, fmt.Errorf("--%s: %w", flag.Name, loadErr))
		}
	})
	return err
}
