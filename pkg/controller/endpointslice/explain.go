package endpointslice

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/endpointslice/topologycache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/backends"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// Standing is what a pod is to a Service that selects it.
type Standing int

// The standings, best first.
const (
	// Serving belongs among the ready endpoints.
	Serving Standing = iota
	// Unready has no address yet, has finished, or is listed as not ready.
	Unready
	// Stranded is on a Node that does not exist.
	Stranded
	// OtherFamily has no address in any of the Service's IP families.
	OtherFamily
)

// SelectsPods reports whether the controller publishes anything for a Service.
func SelectsPods(service *corev1.Service) bool { return backends.SelectsPods(service) }

// ServesPort reports whether a pod has the target of a Service's port.
func ServesPort(pod *podcache.Pod, port *corev1.ServicePort) bool {
	return backends.TargetPort(pod, port) != 0
}

// Explain applies the controller's rules to one pod that a Service selects.
func Explain(service *corev1.Service, pod *podcache.Pod, nodeExists bool) Standing {
	if !backends.Reachable(pod) {
		return Unready
	}
	for _, family := range backends.Families(service) {
		r := newWanted(observed{service: service, pods: []*podcache.Pod{pod}, nodes: oneNode(nodeExists)}, family)
		switch member := r.members[pod.Name]; {
		case r.stranded != nil:
			return Stranded
		case member != nil && member.ready:
			return Serving
		case member != nil:
			return Unready
		}
	}
	return OtherFamily
}

// LongestDelay is for how long the controller may hold a change back, to batch it with others.
func LongestDelay(batchPeriod time.Duration) time.Duration { return backends.LongestDelay(batchPeriod) }

// Listed returns the names, by UID, of the pods that the controller's own slices list as ready.
func Listed(service *corev1.Service, published []*discoveryv1.EndpointSlice) map[types.UID]string {
	listed := map[types.UID]string{}
	for _, slice := range published {
		if slice.Labels[discoveryv1.LabelManagedBy] != managerName || !ownedBy(slice, service) {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			if target := endpoint.TargetRef; target != nil && ptr.Deref(endpoint.Conditions.Ready, true) {
				listed[target.UID] = target.Name
			}
		}
	}
	return listed
}

// oneNode is the topology of one pod: whether its Node exists.
type oneNode bool

func (exists oneNode) zoneOf(string) (string, bool)    { return "", bool(exists) }
func (oneNode) capacity() *topologycache.TopologyCache { return capacityOf(nil) }
