package workloadcache

import (
	"hash/maphash"
	"maps"
	"math"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"
)

const unlimited = math.MaxInt32

// A cache gives these functions objects whose pod spec was replaced by its own digest and its images before it was decoded.
// So compare the digests of cached objects only with each other. Each result shares memory with the argument.

// CompactDeployment returns the cached form of a Deployment.
func CompactDeployment(d *appsv1.Deployment) *Deployment {
	template := compactTemplate(d.Spec.Template)
	return &Deployment{ObjectMeta: compactMeta(d.ObjectMeta), Status: d.Status, Spec: DeploymentSpec{
		Replicas:                ptr.Deref(d.Spec.Replicas, 1),
		MinReadySeconds:         d.Spec.MinReadySeconds,
		Paused:                  d.Spec.Paused,
		RevisionHistoryLimit:    ptr.Deref(d.Spec.RevisionHistoryLimit, unlimited),
		ProgressDeadlineSeconds: ptr.Deref(d.Spec.ProgressDeadlineSeconds, unlimited),
		Selector:                d.Spec.Selector,
		Strategy:                d.Spec.Strategy,
		TemplateDigest:          template.Digest,
		TemplateOutline:         template.Outline,
	}}
}

// CompactReplicaSet returns the cached form of a ReplicaSet.
func CompactReplicaSet(set *appsv1.ReplicaSet) *ReplicaSet {
	compact := &ReplicaSet{ObjectMeta: compactMeta(set.ObjectMeta), Status: set.Status, Spec: ReplicaSetSpec{
		Replicas: ptr.Deref(set.Spec.Replicas, 1), MinReadySeconds: set.Spec.MinReadySeconds,
		Selector: set.Spec.Selector, Template: compactTemplate(set.Spec.Template),
	}}
	if maps.Equal(compact.Labels, compact.Spec.Template.Labels) { // as in every set that a Deployment has made
		compact.Spec.Template.Labels = compact.Labels
	}
	return compact
}

// CompactReplicationController returns the cached form of a ReplicationController.
func CompactReplicationController(rc *corev1.ReplicationController) *ReplicaSet {
	set := &appsv1.ReplicaSet{
		ObjectMeta: rc.ObjectMeta,
		Spec: appsv1.ReplicaSetSpec{
			Replicas:        rc.Spec.Replicas,
			MinReadySeconds: rc.Spec.MinReadySeconds,
			Selector: &metav1.LabelSelector{
				MatchLabels: rc.Spec.Selector,
			},
			Template: ptr.Deref(rc.Spec.Template, corev1.PodTemplateSpec{}),
		},
		Status: appsv1.ReplicaSetStatus{
			ObservedGeneration:   rc.Status.ObservedGeneration,
			Replicas:             rc.Status.Replicas,
			FullyLabeledReplicas: rc.Status.FullyLabeledReplicas,
			ReadyReplicas:        rc.Status.ReadyReplicas,
			AvailableReplicas:    rc.Status.AvailableReplicas,
		},
	}
	for _, c := range rc.Status.Conditions {
		set.Status.Conditions = append(set.Status.Conditions, appsv1.ReplicaSetCondition{
			Type:               appsv1.ReplicaSetConditionType(c.Type),
			Status:             c.Status,
			LastTransitionTime: c.LastTransitionTime,
			Reason:             c.Reason,
			Message:            c.Message,
		})
	}
	return CompactReplicaSet(set)
}

// compactMeta keeps the annotations, since an update of the status replaces them too.
func compactMeta(meta metav1.ObjectMeta) metav1.ObjectMeta {
	meta.ManagedFields = nil
	return meta
}

func compactTemplate(template corev1.PodTemplateSpec) Template {
	labels := template.Labels
	template.Labels = maps.Clone(labels)
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return Template{Labels: labels, Digest: digestOfTemplate(template), Outline: outlineOf(template)}
}

var outlineSeed = maphash.MakeSeed()

// outlineOf sums the hashes of the parts, so that the order of a map does not matter.
func outlineOf(template corev1.PodTemplateSpec) (sum Outline) {
	add := func(parts ...string) { sum += Outline(maphash.Comparable(outlineSeed, [3]string(parts))) }
	for key, value := range template.Labels {
		add("label", key, value)
	}
	for key, value := range template.Annotations {
		add("annotation", key, value)
	}
	for i := range template.Spec.Containers {
		add("image", strconv.Itoa(i), template.Spec.Containers[i].Image)
	}
	return sum
}

func digestOfTemplate(template corev1.PodTemplateSpec) Digest {
	encoded, err := template.Marshal() // it sorts the keys of maps
	utilruntime.Must(err)
	return DigestOf(encoded)
}
