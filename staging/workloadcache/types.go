// Package workloadcache has the cached forms of the resources that hold a pod template. A template is most of such an
// object, and is needed only to make a pod, so they keep a digest in its place. Never write one back as a whole.
// Each status has its JSON name, by which the guard finds the fields that stock has changed.
package workloadcache

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

type (
	// DeploymentInformer is the shared cache of Deployments.
	DeploymentInformer = cache.TypedSharedIndexInformer[*Deployment]
	// ReplicaSetInformer is the shared cache of ReplicaSets, or of ReplicationControllers.
	ReplicaSetInformer = cache.TypedSharedIndexInformer[*ReplicaSet]
)

// Template stands for a pod template.
type Template struct {
	Labels map[string]string
	// Digest covers all but the label pod-template-hash, fields that are newer than our types included. Templates with
	// one digest are equal. Those with two may be equal still, as 1Gi and 1073741824 are: compare them live.
	Digest Digest
	// Outline covers the labels, the annotations and the images. Templates with two outlines differ for certain.
	Outline Outline
}

// Digest is the beginning of a SHA-256 sum.
type Digest [16]byte

// Outline is a hash that holds only within one process.
type Outline uint64

// Deployment is the cached form of one.
type Deployment struct {
	metav1.ObjectMeta
	Spec   DeploymentSpec          `json:"-"`
	Status appsv1.DeploymentStatus `json:"status"`
}

// DeploymentSpec has the fields of the API type.
type DeploymentSpec struct {
	Replicas, MinReadySeconds                     int32
	RevisionHistoryLimit, ProgressDeadlineSeconds int32
	Paused                                        bool
	Selector                                      *metav1.LabelSelector
	Strategy                                      appsv1.DeploymentStrategy
	TemplateDigest                                Digest
	TemplateOutline                               Outline
}

// ReplicaSet is the cached form of one, or of a ReplicationController. Its JSON is good for making a patch.
type ReplicaSet struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              ReplicaSetSpec          `json:"spec"`
	Status            appsv1.ReplicaSetStatus `json:"status"`
}

// ReplicaSetSpec has the fields of the API type.
type ReplicaSetSpec struct {
	Replicas        int32                 `json:"replicas"`
	MinReadySeconds int32                 `json:"minReadySeconds"`
	Selector        *metav1.LabelSelector `json:"selector"`
	Template        Template              `json:"-"`
}

// GetObjectKind implements runtime.Object.
func (*Deployment) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// GetObjectKind implements runtime.Object.
func (*ReplicaSet) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements runtime.Object.
func (d *Deployment) DeepCopyObject() runtime.Object {
	clone := &Deployment{ObjectMeta: *d.DeepCopy(), Spec: d.Spec, Status: *d.Status.DeepCopy()}
	clone.Spec.Selector, clone.Spec.Strategy = d.Spec.Selector.DeepCopy(), *d.Spec.Strategy.DeepCopy()
	return clone
}

// DeepCopyObject implements runtime.Object.
func (s *ReplicaSet) DeepCopyObject() runtime.Object {
	clone := &ReplicaSet{ObjectMeta: *s.DeepCopy(), Spec: s.Spec, Status: *s.Status.DeepCopy()}
	clone.Spec.Selector, clone.Spec.Template.Labels = s.Spec.Selector.DeepCopy(), maps.Clone(s.Spec.Template.Labels)
	return clone
}
