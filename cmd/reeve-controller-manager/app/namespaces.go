package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/pkg/controller/namespace"
	"github.com/reeve-k8s/reeve/pkg/controller/rootca"
	"github.com/reeve-k8s/reeve/pkg/controller/serviceaccount"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/roster"
)

// stocksNamespacePause is how long stock leaves a namespace alone whose pods have the default grace period.
const stocksNamespacePause = 16 * time.Second

func namespaceRow() manager.Descriptor {
	o := &namespaceOptions{}
	return manager.Descriptor{
		Name:              controllers.Namespace,
		Aliases:           []string{"namespace"},
		InStock:           true,
		DisabledByDefault: true,
		Page:              "compatibility.md#namespaces",
		NeverAsDaemon:     true, // its role can list every Secret
		Owns:              []roster.Fields{{Resource: corev1.Resource("namespaces"), Paths: []string{"status.conditions"}}},
		Rules: roster.Rules{
			Read:   rules{watch(core, "namespaces", "pods")},
			Shadow: rules{allow("list", "*", "*")},
		},
		SyncPeriod: new(stocksNamespacePause),
		Flags:      o.addFlags,
		Validate:   o.validate,
		Start:      with(o, startNamespaceController),
	}
}

type namespaceOptions struct {
	workers    int
	syncPeriod time.Duration
}

func (o *namespaceOptions) addFlags(flags *pflag.FlagSet) {
	flags.Var(newCount(&o.workers, 10), "concurrent-namespace-syncs", "How many namespaces are emptied at once.")
	flags.DurationVar(&o.syncPeriod, "namespace-sync-period", 5*time.Minute,
		"The longest pause between passes over a namespace that is being deleted. Reeve never pauses for more than 30s.")
}

func (o *namespaceOptions) validate() error {
	if o.syncPeriod <= 0 {
		return errors.New("--namespace-sync-period must be more than 0")
	}
	return nil
}

func startNamespaceController(
	_ context.Context, cc manager.ControllerContext, o namespaceOptions,
) (manager.Controller, error) {
	// Each pass lists every resource, so it gets the same multiples of the limits as in stock.
	config := cc.ClientBuilder.FasterConfig(20, 100)
	config.WarningHandlerWithContext = rest.NoWarnings{} // some of those resources are deprecated
	content, contentErr := metadata.NewForConfig(config)
	resources, discoveryErr := discovery.NewDiscoveryClientForConfig(config)
	namespaces, namespacesErr := corev1client.NewForConfig(config)
	if err := errors.Join(contentErr, discoveryErr, namespacesErr); err != nil {
		return nil, fmt.Errorf("building clients: %w", err)
	}
	return namespace.New(namespace.Config{
		Client:     namespaces.Namespaces(),
		Discovery:  resources,
		Content:    content,
		Clock:      cc.Clock,
		Workers:    o.workers,
		SyncPeriod: o.syncPeriod,
		Namespaces: cc.InformerFactory.Core().V1().Namespaces().TypedInformer(),
	}), nil
}

// serviceAccountRow owns no field, since a new ServiceAccount has none. To create one twice does no harm.
func serviceAccountRow() manager.Descriptor {
	return manager.Descriptor{
		Name:              "serviceaccount-controller",
		Aliases:           []string{"serviceaccount"},
		InStock:           true,
		DisabledByDefault: true,
		ServiceAccount:    "service-account-controller",
		Page:              "compatibility.md#namespaces",
		Rules: roster.Rules{Read: rules{
			watch(core, "namespaces"),
			named(serviceaccount.Name, watch(core, "serviceaccounts")),
		}},
		Start: startServiceAccountController,
	}
}

func startServiceAccountController(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
	accounts := cc.InformerFactory.WithName(serviceaccount.Name).Core().V1().ServiceAccounts().TypedInformer()
	return serviceaccount.New(serviceaccount.Config{
		Namespaces: cc.InformerFactory.Core().V1().Namespaces().TypedInformer(),
		Accounts:   resource.NewHandle[*corev1.ServiceAccount](accounts, cc.ClientBuilder.Client().CoreV1().ServiceAccounts),
	}), nil
}

func rootCAPublisherRow(o *rootCAOptions) manager.Descriptor {
	return manager.Descriptor{
		Name:              controllers.RootCAPublisher,
		Aliases:           []string{"root-ca-cert-publisher"},
		InStock:           true,
		DisabledByDefault: true,
		ServiceAccount:    "root-ca-cert-publisher",
		Page:              "compatibility.md#namespaces",
		// In any other namespace a tenant could write the data under stock's name, and so stop the controller.
		Owns: []roster.Fields{
			{Resource: corev1.Resource("configmaps"), Namespace: metav1.NamespaceSystem, Paths: []string{"data"}},
		},
		Rules:    roster.Rules{Read: rules{watch(core, "namespaces"), watchRootCAs}},
		Flags:    o.addFlags,
		Validate: o.validate,
		Start:    with(o, startRootCAPublisherController),
	}
}

var watchRootCAs = named(rootca.Name, watch(core, "configmaps"))

// rootCAOptions serve the token controller and the publisher of the trust bundle too.
type rootCAOptions struct {
	rootCAFile string
}

func (o *rootCAOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.rootCAFile, "root-ca-file", "",
		"The CA bundle to publish in every namespace, and to put in token Secrets. Without it, the kubeconfig's is used.")
}

func (o *rootCAOptions) validate() error {
	if o.rootCAFile != "" {
		if _, err := certutil.CertsFromFile(o.rootCAFile); err != nil {
			return fmt.Errorf("--root-ca-file: %w", err)
		}
	}
	return nil
}

func (o *rootCAOptions) source(cc manager.ControllerContext) rootca.BundleSource {
	config := cc.ClientBuilder.Config()
	return rootca.BundleSource{
		File:      cmp.Or(o.rootCAFile, config.CAFile),
		Data:      string(config.CAData),
		Chosen:    o.rootCAFile != "",
		Published: cc.InformerFactory.WithName(rootca.Name).Core().V1().ConfigMaps().TypedInformer(),
	}
}

func startRootCAPublisherController(
	_ context.Context, cc manager.ControllerContext, o rootCAOptions,
) (manager.Controller, error) {
	bundle := o.source(cc)
	return rootca.New(rootca.Config{
		Client:     cc.ClientBuilder.Client(),
		Namespaces: cc.InformerFactory.Core().V1().Namespaces().TypedInformer(),
		ConfigMaps: resource.NewHandle[*corev1.ConfigMap](bundle.Published, cc.ClientBuilder.Client().CoreV1().ConfigMaps),
		Bundle:     bundle,
	}), nil
}
