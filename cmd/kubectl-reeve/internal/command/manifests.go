package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/install"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/staging/roster"
)

type manifestOptions struct {
	install.Daemon
	staticPod, deployment, fromStock bool
}

func (p *plugin) manifestsCommand() *cobra.Command {
	var o manifestOptions
	cmd := &cobra.Command{
		Use:   "manifests [-- DAEMON FLAGS]",
		Short: "Print the CRDs, the roles and the static pod or Deployment for a set of controllers",
		Long: "Print the CRDs and the roles for a set of controllers, and no others. Only --from-stock reads the cluster.\n\n" +
			"The static pod is printed alone, since it is a file for each control-plane machine and must not be applied.",
		Example: "  kubectl reeve manifests --controllers='*,builtin' | kubectl apply --server-side -f -\n" +
			"  kubectl reeve manifests --controllers='*,builtin' --static-pod --from-stock > reeve-controller-manager.yaml\n" +
			"  kubectl reeve manifests --deployment --image=IMAGE -- -v=2 | kubectl apply --server-side -f -",
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args = args[:dash]
			}
			return noArguments(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.More = args
			if err := o.complete(); err != nil {
				return err
			}
			return p.manifests(cmd.Context(), o)
		},
	}
	addDaemonFlags(cmd, &o.Controllers, &o.ServiceAccounts)
	flags := cmd.Flags()
	flags.BoolVar(&o.staticPod, "static-pod", false, "Print only the static pod, for /etc/kubernetes/manifests.")
	flags.BoolVar(&o.deployment, "deployment", false, "Also print a Deployment and its budget. --controllers is then '*,-builtin' by default.")
	flags.StringVar(&o.Image, "image", "", "The daemon's image, in place of the one that make release builds.")
	flags.BoolVar(&o.fromStock, "from-stock", false, "Carry over kube-controller-manager's settings, and print its new --controllers on standard error.")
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

func (p *plugin) manifests(ctx context.Context, o manifestOptions) error {
	var stock managers.Stock
	if o.fromStock {
		c, err := p.connect()
		if err != nil {
			return err
		}
		if stock, err = managers.FindStock(ctx, c); err != nil {
			return err
		}
		if o.Stock, err = install.FromStock(stock.Pods, o.Set); err != nil {
			return err
		}
	}
	objects, err := o.objects()
	if err != nil {
		return err
	}
	if err := p.out.objects(p.format, objects); err != nil {
		return err
	}

	if o.fromStock && !o.staticPod && !o.deployment {
		var words []string
		for _, flag := range o.Flags() {
			words = append(words, text.Word(flag))
		}
		p.errOut.line(plain, "Start Reeve with: %s", strings.Join(words, " "))
	}
	for _, pod := range stock.Pods {
		if len(o.Set.Where(pod.Runs)) == 0 {
			p.errOut.line(plain, "kube-controller-manager on node %s needs no change: --controllers=%s", pod.Spec.NodeName, pod.Without(o.Set))
		} else {
			p.errOut.line(plain, "Once Reeve runs, give kube-controller-manager on node %s: --controllers=%s", pod.Spec.NodeName, pod.Without(o.Set))
		}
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
