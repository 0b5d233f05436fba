// Package podcache caches pods in a compact form that holds only what some
// controller reads. Never write one back: change pods by patch.
package podcache

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Pod is the compact form of a pod.
//
// Of the metadata it keeps the name, namespace, UID, resource version,
// generation, deletion time and grace period, labels, the controller's owner
// reference, and the annotations that the cache was asked to keep.
type Pod struct {
	metav1.ObjectMeta

	NodeName    string
	HostNetwork bool

	Phase corev1.PodPhase
	// IPs are the addresses in status.podIPs.
	IPs []corev1.PodIP
	// Ready is whether the Ready condition is True.
	Ready bool
	// DisruptionTarget is that condition while it is True, and otherwise nil.
	DisruptionTarget *Condition
}

// Condition is the detail of a condition that is True.
type Condition struct {
	Reason string
	Since  metav1.Time
}

// Compact returns the compact form of pod, which shares memory with it.
func Compact(pod *corev1.Pod, annotations []string) *Pod {
	compact := &Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name:                       pod.Name,
			Namespace:                  pod.Namespace,
			UID:                        pod.UID,
			ResourceVersion:            pod.ResourceVersion,
			Generation:                 pod.Generation,
			DeletionTimestamp:          pod.DeletionTimestamp,
			DeletionGracePeriodSeconds: pod.DeletionGracePeriodSeconds,
			Labels:                     pod.Labels,
		},
		NodeName:    pod.Spec.NodeName,
		HostNetwork: pod.Spec.HostNetwork,
		Phase:       pod.Status.Phase,
		IPs:         pod.Status.PodIPs,
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		compact.OwnerReferences = []metav1.OwnerReference{*owner}
	}
	for _, key := range annotations {
		if value, ok := pod.Annotations[key]; ok {
			metav1.SetMetaDataAnnotation(&compact.ObjectMeta, key, value)
		}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Status != corev1.ConditionTrue {
			continue
		}
		switch condition.Type {
		case corev1.PodReady:
			compact.Ready = true
		case corev1.DisruptionTarget:
			compact.DisruptionTarget = &Condition{Reason: condition.Reason, Since: condition.LastTransitionTime}
		}
	}
	return compact
}

// Terminal reports whether the pod has finished for good.
func (p *Pod) Terminal() bool {
	return p.Phase == corev1.PodSucceeded || p.Phase == corev1.PodFailed
}

// GetObjectKind implements runtime.Object.
func (*Pod) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements runtime.Object.
func (p *Pod) DeepCopyObject() runtime.Object {
	clone := *p
	p.DeepCopyInto(&clone.ObjectMeta)
	clone.IPs = slices.Clone(p.IPs)
	if p.DisruptionTarget != nil {
		clone.DisruptionTarget = new(*p.DisruptionTarget)
	}
	return &clone
}
