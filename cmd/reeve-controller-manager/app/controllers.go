package app

import (
	"context"

	"github.com/reeve-k8s/reeve/staging/manager"
)

// controllers is the table. A new controller is one row here, one start
// function in a file beside this one, and one package.
func controllers(o *options) manager.Table {
	return manager.Table{
		{Name: "disruption-controller", Aliases: []string{"disruption"}, InStock: true, Start: with(&o.disruption, startDisruptionController)},
		{Name: "plant-controller", Start: with(&o.plant, startPlantController)},
		{Name: "gameserver-ingress-controller", Start: with(&o.gameServerIngress, startGameServerIngressController)},
		{Name: "node-repair-controller", Start: with(&o.nodeRepair, startNodeRepairController)},
		{Name: "midonet-node-controller", Group: midoNetGroup, Start: with(&o.midoNet, startMidoNetNodeController)},
		{Name: "midonet-pod-controller", Group: midoNetGroup, Start: with(&o.midoNet, startMidoNetPodController)},
		{Name: "midonet-service-controller", Group: midoNetGroup, Start: with(&o.midoNet, startMidoNetServiceController)},
		{Name: "midonet-endpoints-controller", Group: midoNetGroup, Start: with(&o.midoNet, startMidoNetEndpointsController)},
		{Name: "midonet-pusher-controller", Group: midoNetGroup, Start: with(&o.midoNet, startMidoNetPusherController)},
		{Name: "midonet-nodeannotator-controller", Group: midoNetGroup, Start: with(&o.midoNet, startMidoNetNodeAnnotatorController)},

		optIn("replicationcontroller-controller", "replication-controller", with(&o.replication, startReplicationControllerController), "replicationcontroller"),
		optIn("replicaset-controller", "replicaset-controller", with(&o.replication, startReplicaSetController), "replicaset"),
		optIn("deployment-controller", "deployment-controller", with(&o.replication, startDeploymentController), "deployment"),
		optIn("endpoints-controller", "endpoint-controller", with(&o.endpoints, startEndpointsController), "endpoint"),
		optIn("endpointslice-controller", "endpointslice-controller", with(&o.endpointSlice, startEndpointSliceController), "endpointslice"),
		optIn("node-lifecycle-controller", "node-controller", with(&o.nodeLifecycle, startNodeLifecycleController), "nodelifecycle"),
		optIn("taint-eviction-controller", "node-controller", startTaintEvictionController),
		optIn("node-ipam-controller", "node-controller", with(&o.nodeIPAM, startNodeIPAMController), "nodeipam"),
		optIn("pod-garbage-collector-controller", "pod-garbage-collector", with(&o.podGC, startPodGCController), "podgc"),
		neverAsDaemon(optIn("namespace-controller", "namespace-controller", with(&o.namespaces, startNamespaceController), "namespace")),
		optIn("serviceaccount-controller", "service-account-controller", startServiceAccountController, "serviceaccount"),
		optIn("root-ca-certificate-publisher-controller", "root-ca-cert-publisher", with(&o.namespaces, startRootCAPublisherController), "root-ca-cert-publisher"),
	}
}

// optIn is the row of one of stock's controllers that is off until it is named.
func optIn(name, serviceAccount string, start manager.StartFunc, aliases ...string) manager.Descriptor {
	return manager.Descriptor{Name: name, Aliases: aliases, InStock: true, DisabledByDefault: true, ServiceAccount: serviceAccount, Start: start}
}

func neverAsDaemon(row manager.Descriptor) manager.Descriptor {
	row.NeverAsDaemon = true
	return row
}

// with hands a start function its own options, as they are once flags are parsed.
func with[T any](options *T, start func(context.Context, manager.ControllerContext, T) (manager.Controller, error)) manager.StartFunc {
	return func(ctx context.Context, cc manager.ControllerContext) (manager.Controller, error) {
		return start(ctx, cc, *options)
	}
}
