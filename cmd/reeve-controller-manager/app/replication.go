package app

import (
	"context"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/pkg/controller/deployment"
	"github.com/reeve-k8s/reeve/pkg/controller/replicaset"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/roster"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

var replicaCounts = []string{
	"status.observedGeneration",
	"status.replicas",
	"status.readyReplicas",
	"status.availableReplicas",
}

func replicationControllerRow() manager.Descriptor {
	o := &replicationOptions{}
	return manager.Descriptor{
		Name:              "replicationcontroller-controller",
		Aliases:           []string{"replicationcontroller"},
		InStock:           true,
		DisabledByDefault: true,
		ServiceAccount:    "replication-controller",
		Page:              "compatibility.md#replication",
		Owns:              []roster.Fields{{Resource: corev1.Resource("replicationcontrollers"), Paths: replicaCounts}},
		Rules:             roster.Rules{Read: rules{watch(core, "pods", "replicationcontrollers"), getNamespaces}},
		Flags: func(flags *pflag.FlagSet) {
			flags.Var(newCount(&o.workers, 5), "concurrent-rc-syncs",
				"How many ReplicationControllers are synced at once.")
		},
		Start: with(o, startReplicationControllerController),
	}
}

func replicaSetRow() manager.Descriptor {
	o := &replicationOptions{}
	return manager.Descriptor{
		Name:              controllers.ReplicaSet,
		Aliases:           []string{"replicaset"},
		InStock:           true,
		DisabledByDefault: true,
		Page:              "compatibility.md#replication",
		Owns:              []roster.Fields{{Resource: appsv1.Resource("replicasets"), Paths: replicaCounts}},
		Rules:             roster.Rules{Read: rules{watch(core, "pods"), watch("apps", "replicasets"), getNamespaces}},
		Flags: func(flags *pflag.FlagSet) {
			flags.Var(newCount(&o.workers, 5), "concurrent-replicaset-syncs", "How many ReplicaSets are synced at once.")
			flags.Bool("replication-allow-newer-server", false, "")
			utilruntime.Must(
				flags.MarkDeprecated("replication-allow-newer-server",
					"pod templates now keep the fields that Reeve does not know"),
			)
		},
		Start: with(o, startReplicaSetController),
	}
}

func deploymentRow() manager.Descriptor {
	o := &replicationOptions{}
	return manager.Descriptor{
		Name:              controllers.Deployment,
		Aliases:           []string{"deployment"},
		InStock:           true,
		DisabledByDefault: true,
		Page:              "compatibility.md#replication",
		Owns:              []roster.Fields{{Resource: appsv1.Resource("deployments"), Paths: replicaCounts}},
		Rules: roster.Rules{
			Read: rules{watch(core, "pods"), watch("apps", "deployments", "replicasets"), getNamespaces},
		},
		Flags: func(flags *pflag.FlagSet) {
			flags.Var(newCount(&o.workers, 5), "concurrent-deployment-syncs", "How many Deployments are synced at once.")
		},
		Start: with(o, startDeploymentController),
	}
}

type replicationOptions struct {
	workers int
}

func startReplicationControllerController(
	_ context.Context, cc manager.ControllerContext, o replicationOptions,
) (manager.Controller, error) {
	return replicaset.NewForReplicationControllers(
		replicaSetConfig(cc, cc.InformerFactory.ReplicationControllers(), "replication-controller", o.workers),
	)
}

func startReplicaSetController(
	_ context.Context, cc manager.ControllerContext, o replicationOptions,
) (manager.Controller, error) {
	return replicaset.New(replicaSetConfig(cc, cc.InformerFactory.ReplicaSets(), "replicaset-controller", o.workers))
}

func replicaSetConfig(
	cc manager.ControllerContext, sets workloadcache.ReplicaSetInformer, eventSource string, workers int,
) replicaset.Config {
	return replicaset.Config{
		Client:   cc.ClientBuilder.Client(),
		Recorder: cc.ClientBuilder.EventRecorder(eventSource),
		Clock:    cc.Clock,
		Workers:  workers,

		Sets:      sets,
		Pods:      cc.InformerFactory.Pods(),
		PodSource: cc.InformerFactory.PodSource(),
	}
}

func startDeploymentController(
	_ context.Context, cc manager.ControllerContext, o replicationOptions,
) (manager.Controller, error) {
	return deployment.New(deployment.Config{
		Client:   cc.ClientBuilder.Client(),
		Recorder: cc.ClientBuilder.EventRecorder("deployment-controller"),
		Clock:    cc.Clock,
		Workers:  o.workers,

		Deployments: cc.InformerFactory.Deployments(),
		ReplicaSets: cc.InformerFactory.ReplicaSets(),

		Pods:      cc.InformerFactory.Pods(),
		PodSource: cc.InformerFactory.PodSource(),
	})
}
