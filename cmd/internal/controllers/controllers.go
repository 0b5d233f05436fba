// Package controllers is the catalog of Reeve's controllers, for programs that cannot
// link their start functions. It is generated from the rows in the daemon's app package.
package controllers

import "k8s.io/apimachinery/pkg/util/version"

// The names that are used outside a controller's own row.
const (
	Disruption           = "disruption-controller"
	Plant                = "plant-controller"
	GameServerIngress    = "gameserver-ingress-controller"
	NodeRepair           = "node-repair-controller"
	MidoNetNode          = "midonet-node-controller"
	MidoNetPod           = "midonet-pod-controller"
	MidoNetPusher        = "midonet-pusher-controller"
	MidoNetNodeAnnotator = "midonet-nodeannotator-controller"
	ReplicaSet           = "replicaset-controller"
	Deployment           = "deployment-controller"
	CronJob              = "cronjob-controller"
	EndpointSlice        = "endpointslice-controller"
	NodeLifecycle        = "node-lifecycle-controller"
	TaintEviction        = "taint-eviction-controller"
	NodeIPAM             = "node-ipam-controller"
	PodGC                = "pod-garbage-collector-controller"
	Namespace            = "namespace-controller"
	RootCAPublisher      = "root-ca-certificate-publisher-controller"
)

// The names of that kind among the controllers of volumes and devices.
const (
	VolumeBinder        = "persistentvolume-binder-controller"
	AttachDetach        = "persistentvolume-attach-detach-controller"
	ClaimProtection     = "persistentvolumeclaim-protection-controller"
	ResourceClaim       = "resourceclaim-controller"
	DeviceTaintEviction = "device-taint-eviction-controller"
)

// MidoNetGroup stands for the six MidoNet controllers.
const MidoNetGroup = "midonet"

var (
	// OldestRelease is the oldest Kubernetes that the controllers are tested on.
	OldestRelease = version.MajorMinor(1, 34)
	// NewestRelease is the Kubernetes release of k8s.io/api in go.mod.
	NewestRelease = version.MajorMinor(1, 37)
)
