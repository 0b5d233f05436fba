package endpointslice

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/backends"
	"github.com/reeve-k8s/reeve/pkg/internal/nodeinfo"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const autoMode = "Auto"

func modesOf(service *corev1.Service) []string {
	if backends.SharedByCapacity(service) {
		return []string{autoMode}
	}
	return nil
}

// nodeFacts is all that slices depend on in a Node. A heartbeat changes none of it.
type nodeFacts struct {
	exists bool
	zone   string
	// These decide what it adds to its zone's capacity.
	ready, controlPlane bool
	milliCPU            int64
}

func factsOf(node *corev1.Node) nodeFacts {
	if node == nil {
		return nodeFacts{}
	}
	_, controlPlane := node.Labels["node-role.kubernetes.io/control-plane"]
	_, master := node.Labels["node-role.kubernetes.io/master"]
	return nodeFacts{
		exists: true, zone: node.Labels[corev1.LabelTopologyZone], controlPlane: controlPlane || master,
		ready: nodeinfo.Ready(node) == corev1.ConditionTrue, milliCPU: node.Status.Allocatable.Cpu().MilliValue(),
	}
}

func (c *Controller) nodeChanged(change worker.Change[*corev1.Node]) {
	before, after := factsOf(change.Old), factsOf(change.New)
	if change.Replayed || before == after {
		return
	}
	if before.ready || after.ready {
		c.nodes.forgetCapacity()
		for _, service := range c.servicesByMode.Under(autoMode) {
			c.publisher.Enqueue(cache.MetaObjectToName(service))
		}
	}
	if before.exists != after.exists || before.zone != after.zone {
		for _, pod := range c.podsByNode.Under(change.Versions()[0].Name) {
			c.publisher.EnqueueServicesOf(pod)
		}
	}
}
