package app

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/reeve-k8s/reeve/pkg/controller/endpoints"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

func endpointsRow() manager.Descriptor {
	o := &endpointsOptions{}
	return manager.Descriptor{
		Name:              "endpoints-controller",
		Aliases:           []string{"endpoint"},
		InStock:           true,
		DisabledByDefault: true,
		ServiceAccount:    "endpoint-controller",
		Page:              "compatibility.md#service-endpoints",
		Owns: []roster.Fields{{
			Resource: corev1.Resource("endpoints"),
			Labels:   labels.Set{"endpoints.kubernetes.io/managed-by": "endpoint-controller"},
			Paths:    []string{"subsets"},
		}},
		Rules: roster.Rules{Read: rules{watch(core, "endpoints", "pods", "services"), getNamespaces}},
		Flags: o.addFlags,
		Start: with(o, startEndpointsController),
	}
}

type endpointsOptions struct {
	workers     int
	batchPeriod time.Duration
}

func (o *endpointsOptions) addFlags(flags *pflag.FlagSet) {
	flags.Var(newCount(&o.workers, 10), "concurrent-endpoint-syncs",
		"How many Services have their Endpoints synced at once.")
	flags.DurationVar(&o.batchPeriod, "endpoint-updates-batch-period", 0,
		"How long a pod's change waits for others, so that they reach the Endpoints in one write.")
}

func startEndpointsController(
	_ context.Context, cc manager.ControllerContext, o endpointsOptions,
) (manager.Controller, error) {
	config := cc.ClientBuilder.Config()
	// The server answers each write with a warning that Endpoints are deprecated.
	config.WarningHandlerWithContext = rest.NoWarnings{}
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("building a client: %w", err)
	}
	informers := cc.InformerFactory
	return endpoints.New(endpoints.Config{
		Client:      client,
		Recorder:    cc.ClientBuilder.EventRecorder("endpoint-controller"), // stock's source, on which alerts may select
		Workers:     o.workers,
		BatchPeriod: o.batchPeriod,

		Services:  informers.Core().V1().Services().TypedInformer(),
		Endpoints: informers.Core().V1().Endpoints().TypedInformer(),
		Pods:      informers.Pods(),
	}), nil
}
