package podcache

import (
	"hash/maphash"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

var sizeSeed = maphash.MakeSeed()

// sizes is a digest of all that a pod's total requests and limits depend on. It is cheaper than adding them up.
type sizes uint64

// sizePlace says where in a pod a list of amounts stands.
type sizePlace struct {
	field, container string
	position         int
}

func sizesOf(pod *corev1.Pod) (digest sizes) {
	digest.add(sizePlace{field: "overhead"}, &corev1.ResourceRequirements{Requests: pod.Spec.Overhead})
	digest.add(sizePlace{field: "pod"}, pod.Spec.Resources)
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		digest.add(sizePlace{"container", container.Name, i}, &container.Resources)
	}
	for i := range pod.Spec.InitContainers {
		container, field := &pod.Spec.InitContainers[i], "init"
		if isSidecar(container) {
			field = "sidecar"
		}
		digest.add(sizePlace{field, container.Name, i}, &container.Resources)
	}
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses} {
		for i := range statuses {
			status := &statuses[i]
			digest.add(sizePlace{"actual", status.Name, i}, status.Resources)
			digest.add(sizePlace{"allocated", status.Name, i}, &corev1.ResourceRequirements{Requests: status.AllocatedResources})
		}
	}
	if resourcehelper.IsPodResizeInfeasible(pod) {
		digest.add(sizePlace{field: "infeasible"}, &corev1.ResourceRequirements{})
	}
	return digest
}

// add sums the digests of the parts, so that the order of a map does not matter.
func (s *sizes) add(place sizePlace, resources *corev1.ResourceRequirements) {
	if resources == nil {
		return
	}
	type amount struct {
		place    uint64
		isLimit  bool
		name     corev1.ResourceName
		quantity string
	}
	at := maphash.Comparable(sizeSeed, place)
	*s += sizes(at)
	for name, quantity := range resources.Requests {
		*s += sizes(maphash.Comparable(sizeSeed, amount{at, false, name, quantity.String()}))
	}
	for name, quantity := range resources.Limits {
		*s += sizes(maphash.Comparable(sizeSeed, amount{at, true, name, quantity.String()}))
	}
}
