package app

import (
	"context"
	"time"

	"github.com/spf13/pflag"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reeve-k8s/reeve/pkg/controller/endpointslicemirroring"
	"github.com/reeve-k8s/reeve/pkg/controller/servicecidrs"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

func mirroringRow() manager.Descriptor {
	o := &mirroringOptions{}
	return manager.Descriptor{
		Name:              "endpointslice-mirroring-controller",
		Aliases:           []string{"endpointslicemirroring"},
		InStock:           true,
		DisabledByDefault: true,
		ServiceAccount:    "endpointslicemirroring-controller",
		Page:              "compatibility.md#service-addresses",
		Owns: []roster.Fields{{
			Resource: discoveryv1.Resource("endpointslices"),
			Labels:   labels.Set{discoveryv1.LabelManagedBy: endpointslicemirroring.ManagedBy},
			Paths:    []string{"endpoints", "addressType"},
		}},
		Rules: roster.Rules{Read: rules{
			watch(core, "endpoints", "services"),
			watch(discoveryv1.GroupName, "endpointslices"),
			getNamespaces,
		}},
		Flags: o.addFlags,
		Start: with(o, startMirroringController),
	}
}

type mirroringOptions struct {
	workers, maxEndpoints int
	batchPeriod           time.Duration
}

func (o *mirroringOptions) addFlags(flags *pflag.FlagSet) {
	flags.Var(newCount(&o.workers, 5), "mirroring-concurrent-service-endpoint-syncs",
		"How many Endpoints objects are mirrored at once.")
	flags.Var(newCount(&o.maxEndpoints, 1000), "mirroring-max-endpoints-per-subset",
		"How many addresses of one subset are mirrored, from 1 to 1000.")
	flags.DurationVar(&o.batchPeriod, "mirroring-endpointslice-updates-batch-period", 0,
		"How long a change of an Endpoints object waits for others, so that they reach a slice in one write.")
}

func startMirroringController(
	_ context.Context, cc manager.ControllerContext, o mirroringOptions,
) (manager.Controller, error) {
	informers := cc.InformerFactory
	return endpointslicemirroring.New(endpointslicemirroring.Config{
		Client:                cc.ClientBuilder.Client(),
		Recorder:              cc.ClientBuilder.EventRecorder("endpoint-slice-mirroring-controller"),
		Workers:               o.workers,
		MaxEndpointsPerSubset: o.maxEndpoints,
		BatchPeriod:           o.batchPeriod,

		Services:  informers.Core().V1().Services().TypedInformer(),
		Endpoints: informers.Core().V1().Endpoints().TypedInformer(),
		Slices:    informers.Discovery().V1().EndpointSlices().TypedInformer(),
	})
}

// serviceCIDRRow owns no field, since both programs apply under one name. They apply the same.
func serviceCIDRRow() manager.Descriptor {
	return manager.Descriptor{
		Name:               "service-cidr-controller",
		InStock:            true,
		DisabledByDefault:  true,
		FeatureGate:        "MultiCIDRServiceAllocator",
		ShadowedOnlyByName: true,
		ServiceAccount:     "service-cidrs-controller",
		Page:               "compatibility.md#service-addresses",
		Rules:              roster.Rules{Read: rules{watch(networkingv1.GroupName, "ipaddresses", "servicecidrs")}},
		Start:              startServiceCIDRController,
	}
}

func startServiceCIDRController(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
	addresses := networkingv1.SchemeGroupVersion.WithResource("ipaddresses")
	if err := cc.AvailableResources.Require(addresses); err != nil {
		return nil, err
	}
	return servicecidrs.New(servicecidrs.Config{
		Client:    cc.ClientBuilder.Client().NetworkingV1(),
		Clock:     cc.Clock,
		Ranges:    cc.InformerFactory.Networking().V1().ServiceCIDRs().TypedInformer(),
		Addresses: cc.InformerFactory.WithLabels(servicecidrs.Allocated).Metadata(addresses),
	})
}
