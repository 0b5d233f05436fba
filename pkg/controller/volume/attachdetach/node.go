package attachdetach

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/nodeinfo"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
)

// managedAnnotation is how a kubelet says that it leaves attaching to this controller.
const managedAnnotation = "volumes.kubernetes.io/controller-managed-attach-detach"

// nodeState is what a Node says of itself and of one volume.
type nodeState struct {
	gone, managed, ready, outOfService bool
	// listed is for status.volumesAttached, and inUse for status.volumesInUse.
	listed, inUse bool
}

func stateOf(node *corev1.Node, name volumes.Name) nodeState {
	return nodeState{
		managed:      metav1.HasAnnotation(node.ObjectMeta, managedAnnotation),
		ready:        nodeinfo.Ready(node) == corev1.ConditionTrue,
		outOfService: nodeinfo.Taint(node, corev1.TaintNodeOutOfService) != nil,
		listed:       lists(node, name),
		inUse:        slices.Contains(node.Status.VolumesInUse, corev1.UniqueVolumeName(name)),
	}
}

// stateOfGone goes by a Node's last version. The machine may live on, so without one the volume counts as in use.
func stateOfGone(memory remembered, name volumes.Name) nodeState {
	state := nodeState{gone: true, listed: memory.listed, inUse: true}
	if memory.deleted != nil {
		last := stateOf(memory.deleted, name)
		state.inUse, state.outOfService = last.inUse, last.outOfService
	}
	return state
}

func lists(node *corev1.Node, name volumes.Name) bool {
	return slices.ContainsFunc(node.Status.VolumesAttached,
		func(entry corev1.AttachedVolume) bool { return volumes.Name(entry.Name) == name })
}

func listedOn(node *corev1.Node) (names []string) {
	for _, entry := range node.Status.VolumesAttached {
		names = append(names, string(entry.Name))
	}
	return names
}

// UnsupportedVolumes returns the volumes in a Node's status that Reeve can neither attach nor detach, which are those
// of Flex drivers.
func UnsupportedVolumes(node *corev1.Node) (names []string) {
	note := func(name corev1.UniqueVolumeName) {
		if volumes.Name(name).Plugin() == "" && !slices.Contains(names, string(name)) {
			names = append(names, string(name))
		}
	}
	for _, entry := range node.Status.VolumesAttached {
		note(entry.Name)
	}
	for _, name := range node.Status.VolumesInUse {
		note(name)
	}
	return names
}
