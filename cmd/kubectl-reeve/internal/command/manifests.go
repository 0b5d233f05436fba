package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/install"
	"github.com/reeve-k8s/reeve/staging/roster"
)

type manifestOptions struct {
	install.Daemon
	staticPod, deployment, inPlace, kubeadmPatch bool
	// fromStock is empty, fromMirrorPods, or a file.
	fromStock string
	// What is not given follows the cluster.
	controllersGiven, serviceAccountsGiven bool
}

func (p *plugin) manifestsCommand() *cobra.Command {
	var o manifestOptions
	cmd := &cobra.Command{
		Use:   "manifests [-- DAEMON FLAGS]",
		Short: "Print the CRDs, the roles and the static pod or Deployment for a set of controllers",
		Long: "Print the CRDs and the roles for a set of controllers, and no others. Without --controllers or\n" +
			"--use-service-account-credentials, those follow the roles that are installed, so that an upgrade takes no right away.\n\n" +
			"The static pod is printed alone, since it is a file for each control-plane machine and must not be applied.",
		Example: "  kubectl reeve manifests --kubeadm-patch > /etc/kubernetes/patches/kube-controller-manager.yaml\n" +
			"  kubectl reeve manifests --in-place --controllers=plant-controller | kubectl apply --server-side -f -\n" +
			"  kubectl reeve manifests --controllers='*,builtin' | kubectl apply --server-side -f -\n" +
			"  kubectl reeve manifests --controllers='*,builtin' --static-pod --from-stock > reeve-controller-manager.yaml\n" +
			"  pgrep -ax kube-controller | kubectl reeve manifests --controllers='*,builtin' --from-stock=-\n" +
			"  kubectl reeve manifests --deployment --image=IMAGE -- -v=2 | kubectl apply --server-side -f -",
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args = args[:dash]
			}
			if len(args) > 0 && o.fromStock == fromMirrorPods {
				return fmt.Errorf("unexpected argument %q: write a file as --from-stock=FILE, and a list without spaces or in quotes", args[0])
			}
			return noArguments(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.More, o.controllersGiven, o.serviceAccountsGiven = args, o.Controllers != nil, cmd.Flags().Changed(stockflags.ServiceAccounts)
			if cmd.Flags().Changed("from-stock") && o.fromStock == "" {
				return errors.New("--from-stock= names no file")
			}
			if o.inPlace || o.kubeadmPatch {
				return p.inPlaceManifests(o)
			}
			if err := o.complete(); err != nil {
				return err
			}
			return p.manifests(cmd.Context(), cmd.InOrStdin(), o)
		},
	}
	addDaemonFlags(cmd, &o.Controllers, &o.ServiceAccounts)
	flags := cmd.Flags()
	flags.BoolVar(&o.kubeadmPatch, "kubeadm-patch", false, "Print only the patch with which kubeadm starts Reeve in kube-controller-manager's place.")
	flags.BoolVar(&o.inPlace, "in-place", false, "Print what the add-ons that --controllers names need in kube-controller-manager's place.")
	flags.BoolVar(&o.staticPod, "static-pod", false, "Print only the static pod, for /etc/kubernetes/manifests.")
	flags.BoolVar(&o.deployment, "deployment", false, "Also print a Deployment and its budget. --controllers is then '*,-builtin' by default.")
	flags.StringVar(&o.Image, "image", "", "The daemon's image, in place of the one that make release builds.")
	flags.StringVar(&o.fromStock, "from-stock", "", "Carry over kube-controller-manager's settings, and print its new --controllers on standard error. "+
		"They come from its mirror pods, or with =FILE (- for standard input) from its command line or unit.")
	flags.Lookup("from-stock").NoOptDefVal = fromMirrorPods
	return cmd
}

// addDaemonFlags adds those that mean what they do to the daemon.
func addDaemonFlags(cmd *cobra.Command, list *[]string, serviceAccounts *bool) {
	cmd.Flags().StringArrayVar(list, "controllers", nil, controllers.Help())
	cmd.Flags().BoolVar(serviceAccounts, stockflags.ServiceAccounts, false, "Each controller writes as its own service account.")
	complete(cmd, "controllers", completeControllers)
}

func noArguments(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q: write a list without spaces or in quotes, and a boolean as --flag=false", args[0])
	}
	return nil
}

func (o *manifestOptions) complete() (err error) {
	switch {
	case o.staticPod && o.deployment:
		return errors.New("choose one of --static-pod and --deployment")
	case !o.staticPod && !o.deployment && (o.Image != "" || len(o.More) > 0):
		return errors.New("--image and the daemon's flags need --static-pod or --deployment")
	case slices.ContainsFunc(o.More, func(flag string) bool {
		return strings.HasPrefix(flag, "--controllers") || strings.HasPrefix(flag, "--"+stockflags.ServiceAccounts)
	}):
		return fmt.Errorf("--controllers and --%s decide the roles too: give them before --", stockflags.ServiceAccounts)
	case o.Controllers == nil && o.deployment:
		o.Controllers = []string{"*,-builtin"}
	case o.Controllers == nil:
		o.Controllers = []string{"*"}
	}
	o.Controllers, o.Image = roster.ListItems([]string{strings.ToLower(strings.Join(o.Controllers, ","))}), strings.TrimSpace(o.Image)
	if o.Set, err = controllers.Choose(o.Controllers); err == nil && len(o.Set) == 0 {
		return errors.New("--controllers turns every controller off. Is '*' missing?")
	}
	return err
}

func (p *plugin) manifests(ctx context.Context, stdin io.Reader, o manifestOptions) error {
	notes, err := p.followInstallation(ctx, &o)
	if err != nil {
		return err
	}
	var stock install.Stock
	if o.fromStock != "" && o.fromStock != "false" {
		if stock, err = p.readStock(ctx, stdin, o.fromStock); err != nil {
			return err
		}
		if err := o.FromStock(stock, o.deployment); err != nil {
			return err
		}
		notes = slices.Concat(notes, o.Stock.Notes, o.followStockAccounts(stock), o.switchSteps(stock))
	}
	objects, err := o.objects()
	if err != nil {
		return err
	}
	if err := p.out.objects(p.format, objects); err != nil {
		return err
	}
	for _, note := range notes {
		p.errOut.line(plain, "%s", note)
	}
	return nil
}

func (o *manifestOptions) objects() ([]*install.Object, error) {
	if o.staticPod {
		return install.StaticPod(o.Daemon)
	}
	crds, crdErr := install.CRDs(o.Set)
	roles, err := install.Roles(o.Set, o.ServiceAccounts)
	var workload []*install.Object
	if err = cmp.Or(crdErr, err); err == nil && o.deployment {
		workload, err = install.Deployment(o.Daemon)
	}
	return slices.Concat(crds, roles, workload), err
}

// objects prints what kubectl apply reads: a List in JSON, or a stream of documents in YAML.
func (p *printer) objects(f format, objects []*install.Object) error {
	if f == asJSON && len(objects) > 1 {
		return p.data(f, struct {
			metav1.TypeMeta
			Items []*install.Object `json:"items"`
		}{metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, objects})
	}
	for i, obj := range objects {
		if i > 0 {
			p.line(plain, "---")
		}
		if err := p.data(cmp.Or(f, asYAML), obj); err != nil {
			return err
		}
	}
	return nil
}
