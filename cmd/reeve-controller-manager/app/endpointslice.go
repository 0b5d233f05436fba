package app

import (
	"context"
	"time"

	"github.com/spf13/pflag"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/pkg/controller/endpointslice"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

func endpointSliceRow() manager.Descriptor {
	o := &endpointSliceOptions{}
	return manager.Descriptor{
		Name:              controllers.EndpointSlice,
		Aliases:           []string{"endpointslice"},
		InStock:           true,
		DisabledByDefault: true,
		Page:              "compatibility.md#service-endpoints",
		Owns: []roster.Fields{{
			Resource: discoveryv1.Resource("endpointslices"),
			Labels:   labels.Set{discoveryv1.LabelManagedBy: "endpointslice-controller.k8s.io"},
			Paths:    []string{"endpoints", "addressType"},
		}},
		Rules: roster.Rules{Read: rules{
			watch(core, "nodes", "pods", "services"),
			watch("discovery.k8s.io", "endpointslices"),
			getNamespaces,
		}},
		Flags: o.addFlags,
		Start: with(o, startEndpointSliceController),
	}
}

type endpointSliceOptions struct {
	workers, maxEndpoints int
	batchPeriod           time.Duration
}

func (o *endpointSliceOptions) addFlags(flags *pflag.FlagSet) {
	flags.Var(newCount(&o.workers, 10), "concurrent-service-endpoint-syncs",
		"How many Services have their EndpointSlices synced at once.")
	flags.Var(newCount(&o.maxEndpoints, 100), "max-endpoints-per-slice",
		"How many endpoints a slice is filled with, from 1 to 1000. Slices that hold more already are not split.")
	flags.DurationVar(&o.batchPeriod, "endpointslice-updates-batch-period", 0,
		"How long a pod's change waits for others, so that they reach a slice in one write.")
}

func startEndpointSliceController(
	_ context.Context, cc manager.ControllerContext, o endpointSliceOptions,
) (manager.Controller, error) {
	informers := cc.InformerFactory
	return endpointslice.New(endpointslice.Config{
		Client: cc.ClientBuilder.Client(),
		Recorder: cc.ClientBuilder.EventRecorder(
			"endpoint-slice-controller",
		), // stock's source, on which alerts may select
		Workers:              o.workers,
		BatchPeriod:          o.batchPeriod,
		MaxEndpointsPerSlice: o.maxEndpoints,

		Services: informers.Core().V1().Services().TypedInformer(),
		Slices:   informers.Discovery().V1().EndpointSlices().TypedInformer(),
		Nodes:    nodes(cc).Informer,
		Pods:     informers.Pods(),
	})
}
