package app

import (
	"context"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/dynamic"

	"github.com/reeve-k8s/reeve/pkg/controller/statefulset"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

func statefulSetRow() manager.Descriptor {
	workers := new(int)
	return manager.Descriptor{
		Name:              "statefulset-controller",
		Aliases:           []string{"statefulset"},
		InStock:           true,
		DisabledByDefault: true,
		Page:              "compatibility.md#statefulsets",
		Owns:              []roster.Fields{{Resource: appsv1.Resource("statefulsets"), Paths: replicaCounts}},
		Rules: roster.Rules{Read: rules{
			watch(core, "persistentvolumeclaims", "pods"),
			watch("apps", "controllerrevisions", "statefulsets"),
			getNamespaces,
		}},
		Flags: func(flags *pflag.FlagSet) {
			flags.Var(newCount(workers, 5), "concurrent-statefulset-syncs", "How many StatefulSets are synced at once.")
		},
		Start: with(workers, startStatefulSetController),
	}
}

func startStatefulSetController(
	_ context.Context, cc manager.ControllerContext, workers int,
) (manager.Controller, error) {
	dynamicClient, err := dynamic.NewForConfig(cc.ClientBuilder.Config())
	if err != nil {
		return nil, err
	}
	informers := cc.InformerFactory
	return statefulset.New(statefulset.Config{
		Client:   cc.ClientBuilder.Client(),
		Dynamic:  dynamicClient,
		Recorder: cc.ClientBuilder.EventRecorder("statefulset-controller"),
		Clock:    cc.Clock,
		Release:  cc.AvailableResources.Release(),

		MaxUnavailable: cc.AvailableResources.Feature(maxUnavailableStatefulSet),
		Workers:        workers,

		Sets:      informers.StatefulSets(),
		Revisions: informers.ControllerRevisions(),
		Claims:    informers.Core().V1().PersistentVolumeClaims().TypedInformer(),
		Pods:      informers.Pods(),
		PodSource: informers.PodSource(),
	})
}
