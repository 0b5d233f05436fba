// Package podcache caches pods in a compact form that holds only what some
// controller reads. Never write one back: change pods by patch.
package podcache

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Pod is the compact form of a pod.
//
// Of the metadata it keeps the name, namespace, UID, resource version,
// generation, creation time, deletion time and grace period, labels, owner references,
// finalizers, and the annotations that the cache was asked to keep.
type Pod struct {
	metav1.ObjectMeta
	NodeName string
	// Hostname and Subdomain are the spec's.
	Hostname, Subdomain string
	// Ports are the named ports of the containers, and then those of the sidecars.
	Ports []Port
	// Tolerations are those that can match a NoExecute taint.
	Tolerations []corev1.Toleration
	// Requests are those of the containers, then of the sidecars, then of the pod as a whole.
	Requests []Request
	// Scheduling is nil if it would be empty.
	Scheduling *Scheduling
	// Quota is nil if it would be empty.
	Quota *QuotaUsage
	// Storage is nil for a pod that uses neither persistent volumes nor devices.
	Storage *Storage

	Phase corev1.PodPhase
	// IPs are the addresses in status.podIPs.
	IPs []corev1.PodIP
	// ReadyChanged is the Ready condition's last transition, whatever its status.
	ReadyChanged metav1.Time
	// DisruptionTarget is that condition while it is True, and otherwise nil.
	DisruptionTarget *Condition
	// Outcome is nil while the pod is active.
	Outcome *Outcome
	// StartTime is status.startTime in Unix seconds, or 0.
	StartTime int64
	// Restarts and SidecarRestarts are the highest count of any one container.
	Restarts, SidecarRestarts int32
	// TotalRestarts is the sum over all containers, init containers included.
	TotalRestarts int32
	// Evicted is whether the kubelet has failed the pod to reclaim resources.
	Evicted bool
	// Ready is whether the Ready condition is True. It may also be False, Unknown or absent.
	Ready, ReadyIsFalse, HasReadyCondition bool
	HostNetwork                            bool
}

// Scheduling is what few pods have.
type Scheduling struct {
	// TargetNode is the Node that an unbound pod's affinity names, as a DaemonSet's does.
	TargetNode string
	PodGroup   string
}

// Port is a container's named port.
type Port struct {
	Name     string
	Protocol corev1.Protocol
	Number   int32
}

// Condition is the detail of a condition that is True.
type Condition struct {
	Reason string
	Since  metav1.Time
}

// Terminal reports whether the pod has finished for good.
func (p *Pod) Terminal() bool {
	return p.Phase == corev1.PodSucceeded || p.Phase == corev1.PodFailed
}

// Active reports whether the pod has neither finished nor been deleted.
func (p *Pod) Active() bool {
	return !p.Terminal() && p.DeletionTimestamp == nil
}

// Available reports whether the pod has been ready for minReadySeconds. If it has yet to be, left is for how long.
func (p *Pod) Available(minReadySeconds int32, now time.Time) (available bool, left time.Duration) {
	switch {
	case !p.Ready || minReadySeconds == 0:
		return p.Ready, 0
	case p.ReadyChanged.IsZero(): // nothing shows that it has been ready for long enough
		return false, 0
	}
	left = max(0, p.ReadyChanged.Add(time.Duration(minReadySeconds)*time.Second).Sub(now))
	return left == 0, left
}

// GetObjectKind implements runtime.Object.
func (*Pod) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements runtime.Object.
func (p *Pod) DeepCopyObject() runtime.Object {
	clone := *p
	p.DeepCopyInto(&clone.ObjectMeta)
	clone.IPs, clone.Ports, clone.Tolerations = slices.Clone(p.IPs), slices.Clone(p.Ports), slices.Clone(p.Tolerations)
	for i := range p.Tolerations {
		p.Tolerations[i].DeepCopyInto(&clone.Tolerations[i])
	}
	if p.DisruptionTarget != nil {
		clone.DisruptionTarget = new(*p.DisruptionTarget)
	}
	clone.Requests = slices.Clone(p.Requests)
	if p.Scheduling != nil {
		clone.Scheduling = new(*p.Scheduling)
	}
	clone.Storage = p.Storage.deepCopy()
	if p.Outcome != nil {
		clone.Outcome = new(*p.Outcome)
		clone.Outcome.Exits, clone.Outcome.Conditions = slices.Clone(p.Outcome.Exits), slices.Clone(p.Outcome.Conditions)
	}
	return &clone
}
