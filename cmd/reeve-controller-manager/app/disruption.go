package app

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/scale"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/pkg/controller/disruption"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

func disruptionRow() manager.Descriptor {
	o := &disruptionOptions{}
	return manager.Descriptor{
		Name:    controllers.Disruption,
		Aliases: []string{"disruption"},
		InStock: true,
		Page:    "compatibility.md#disruption-budgets",
		// The eviction API writes the rest of the status.
		Owns: []roster.Fields{
			{
				Resource: policyv1.Resource("poddisruptionbudgets"),
				Paths: []string{
					"status.observedGeneration",
					"status.expectedPods",
					"status.currentHealthy",
					"status.desiredHealthy",
				},
			},
		},
		Rules: roster.Rules{
			Read: rules{
				watch("policy", "poddisruptionbudgets"),
				watch(core, "pods", "replicationcontrollers"),
				watch("apps", "deployments", "replicasets", "statefulsets"),
				allow("get", "*", "*/scale"), // owners of any kind
			},
			// These are a subset of stock's role.
			Write: rules{
				allow("update", "policy", "poddisruptionbudgets/status"),
				allow("patch", core, "pods/status"),
				recordEvents,
				allow("get", "*", "*/scale"),
			},
		},
		Flags: o.addFlags,
		Start: with(o, startDisruptionController),
	}
}

type disruptionOptions struct {
	workers int
}

func (o *disruptionOptions) addFlags(flags *pflag.FlagSet) {
	flags.Var(newCount(&o.workers, 5), "concurrent-disruption-syncs", "How many budgets are synced at once.")
}

func startDisruptionController(
	_ context.Context, cc manager.ControllerContext, o disruptionOptions,
) (manager.Controller, error) {
	scales, err := scale.NewForConfig(cc.ClientBuilder.Config(), cc.RESTMapper, dynamic.LegacyAPIPathResolverFunc,
		cc.RESTMapper)
	if err != nil {
		return nil, fmt.Errorf("building the scale client: %w", err)
	}
	informers := cc.InformerFactory
	return disruption.New(disruption.Config{
		Client:   cc.ClientBuilder.Client(),
		Recorder: cc.ClientBuilder.EventRecorder("controllermanager"), // stock's source, on which alerts may select
		Clock:    cc.Clock,
		Workers:  o.workers,

		Budgets:                informers.Policy().V1().PodDisruptionBudgets().TypedInformer(),
		Pods:                   informers.Pods(),
		ReplicationControllers: informers.ReplicationControllers(),
		ReplicaSets:            informers.ReplicaSets(),
		Deployments:            informers.Deployments(),
		StatefulSets:           informers.StatefulSets(),

		PodSource: informers.PodSource(),

		Mapper:     cc.RESTMapper,
		ScaleKinds: cc.RESTMapper,
		Scales:     scales,
	})
}
