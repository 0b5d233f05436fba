package app

import (
	"context"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/staging/manager"
)

// table gives each controller its start function, which is in a file beside this one.
func table(o *options) manager.Table {
	return controllers.Table(map[string]manager.StartFunc{
		controllers.Disruption:            with(&o.disruption, startDisruptionController),
		controllers.Plant:                 with(&o.plant, startPlantController),
		controllers.GameServerIngress:     with(&o.gameServerIngress, startGameServerIngressController),
		controllers.NodeRepair:            with(&o.nodeRepair, startNodeRepairController),
		controllers.MidoNetNode:           with(&o.midoNet, startMidoNetNodeController),
		controllers.MidoNetPod:            with(&o.midoNet, startMidoNetPodController),
		controllers.MidoNetService:        with(&o.midoNet, startMidoNetServiceController),
		controllers.MidoNetEndpoints:      with(&o.midoNet, startMidoNetEndpointsController),
		controllers.MidoNetPusher:         with(&o.midoNet, startMidoNetPusherController),
		controllers.MidoNetNodeAnnotator:  with(&o.midoNet, startMidoNetNodeAnnotatorController),
		controllers.ReplicationController: with(&o.replication, startReplicationControllerController),
		controllers.ReplicaSet:            with(&o.replication, startReplicaSetController),
		controllers.Deployment:            with(&o.replication, startDeploymentController),
		controllers.Endpoints:             with(&o.endpoints, startEndpointsController),
		controllers.EndpointSlice:         with(&o.endpointSlice, startEndpointSliceController),
		controllers.NodeLifecycle:         with(&o.nodeLifecycle, startNodeLifecycleController),
		controllers.TaintEviction:         startTaintEvictionController,
		controllers.NodeIPAM:              with(&o.nodeIPAM, startNodeIPAMController),
		controllers.PodGC:                 with(&o.podGC, startPodGCController),
		controllers.Namespace:             with(&o.namespaces, startNamespaceController),
		controllers.ServiceAccount:        startServiceAccountController,
		controllers.RootCAPublisher:       with(&o.namespaces, startRootCAPublisherController),
	})
}

// with hands a start function its own options, as they are once flags are parsed.
func with[T any](options *T, start func(context.Context, manager.ControllerContext, T) (manager.Controller, error)) manager.StartFunc {
	return func(ctx context.Context, cc manager.ControllerContext) (manager.Controller, error) {
		return start(ctx, cc, *options)
	}
}
