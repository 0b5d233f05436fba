package podcache

import (
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/staging/internal/intern"
)

// recentOwners is how many owners' latest pods are remembered. Few are needed,
// since siblings are made together, and a list has them side by side.
const recentOwners = 256

// shareWithSibling lets a pod that nobody else has seen yet use the memory of the last one with its controller.
func (s *Source) shareWithSibling(pod *Pod) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return
	}
	if sibling, found := s.siblings.Get(owner.UID); found {
		pod.shareWith(sibling.(*Pod))
	} else {
		pod.Labels = intern.Map(pod.Labels) // its owner has the same
	}
	s.siblings.Add(owner.UID, pod)
}

// shareWith changes no value. Pods of one template repeat these parts, which are most of a compact pod.
func (p *Pod) shareWith(other *Pod) {
	if p.UID == other.UID && p.Name == other.Name {
		p.Name, p.UID = other.Name, other.UID
	}
	if p.Namespace == other.Namespace {
		p.Namespace = other.Namespace
	}
	if maps.Equal(p.Labels, other.Labels) {
		p.Labels = other.Labels
	}
	if slices.Equal(p.Finalizers, other.Finalizers) {
		p.Finalizers = other.Finalizers
	}
	if slices.Equal(p.Ports, other.Ports) {
		p.Ports = other.Ports
	}
	if slices.Equal(p.Requests, other.Requests) {
		p.Requests = other.Requests
	}
	if reflect.DeepEqual(p.OwnerReferences, other.OwnerReferences) {
		p.OwnerReferences = other.OwnerReferences
	}
	if reflect.DeepEqual(p.Tolerations, other.Tolerations) {
		p.Tolerations = other.Tolerations
	}
}
