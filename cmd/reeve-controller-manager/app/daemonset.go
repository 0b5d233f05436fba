package app

import (
	"context"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/reeve-k8s/reeve/pkg/controller/daemonset"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
)

func daemonSetRow() manager.Descriptor {
	workers := new(int)
	return manager.Descriptor{
		Name:              "daemonset-controller",
		Aliases:           []string{"daemonset"},
		InStock:           true,
		DisabledByDefault: true,
		ServiceAccount:    "daemon-set-controller",
		Page:              "compatibility.md#daemonsets",
		Owns: []roster.Fields{{
			Resource: appsv1.Resource("daemonsets"),
			Paths:    []string{"status.observedGeneration", "status.desiredNumberScheduled", "status.numberReady"},
		}},
		Rules: roster.Rules{
			Read: rules{watch(core, "nodes", "pods"), watch("apps", "controllerrevisions", "daemonsets"), getNamespaces},
		},
		Flags: func(flags *pflag.FlagSet) {
			flags.Var(newCount(workers, 2), "concurrent-daemonset-syncs", "How many DaemonSets are synced at once.")
		},
		Start: with(workers, startDaemonSetController),
	}
}

func startDaemonSetController(
	_ context.Context, cc manager.ControllerContext, workers int,
) (manager.Controller, error) {
	informers := cc.InformerFactory
	return daemonset.New(daemonset.Config{
		Client:   cc.ClientBuilder.Client(),
		Recorder: cc.ClientBuilder.EventRecorder("daemonset-controller"),
		Clock:    cc.Clock,
		Workers:  workers,

		Sets:      informers.DaemonSets(),
		Revisions: informers.ControllerRevisions(),
		Nodes:     nodes(cc).Informer,
		Pods:      informers.Pods(),
		PodSource: informers.PodSource(),
	})
}
