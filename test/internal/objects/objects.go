// Package objects builds the API objects that tests share.
package objects

import (
	"context"
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
)

// Labels is a set of labels.
type Labels = map[string]string

// Pod returns a pod that is bound to a node, so that deleting it leaves it terminating.
func Pod(namespace, name string, labels Labels, owners ...metav1.OwnerReference) *corev1.Pod {
	spec := template(labels).Spec
	spec.NodeName = "nowhere"
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: maps.Clone(labels), OwnerReferences: owners}, Spec: spec}
}

func template(labels Labels) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
	}
}

// ControllerRef returns a controller reference to owner.
func ControllerRef(apiVersion, kind string, owner metav1.Object) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true)}
}

func ownerParts(namespace, name string, owners []metav1.OwnerReference) (metav1.ObjectMeta, *metav1.LabelSelector, corev1.PodTemplateSpec) {
	labels := Labels{"owner": name}
	return metav1.ObjectMeta{Namespace: namespace, Name: name, OwnerReferences: owners}, &metav1.LabelSelector{MatchLabels: labels}, template(labels)
}

// Deployment returns a Deployment.
func Deployment(namespace, name string, replicas int32) *appsv1.Deployment {
	meta, selector, template := ownerParts(namespace, name, nil)
	return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector, Template: template}}
}

// ReplicaSet returns a ReplicaSet.
func ReplicaSet(namespace, name string, replicas int32, owners ...metav1.OwnerReference) *appsv1.ReplicaSet {
	meta, selector, template := ownerParts(namespace, name, owners)
	return &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: selector, Template: template}}
}

// StatefulSet returns a StatefulSet.
func StatefulSet(namespace, name string, replicas int32) *appsv1.StatefulSet {
	meta, selector, template := ownerParts(namespace, name, nil)
	return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: &replicas, Selector: selector, Template: template}}
}

// ReplicationController returns a ReplicationController.
func ReplicationController(namespace, name string, replicas int32) *corev1.ReplicationController {
	meta, selector, template := ownerParts(namespace, name, nil)
	return &corev1.ReplicationController{ObjectMeta: meta, Spec: corev1.ReplicationControllerSpec{Replicas: &replicas, Selector: selector.MatchLabels, Template: &template}}
}

// MinAvailable returns a budget. value is a number or a percentage.
func MinAvailable(namespace, name string, selector Labels, value string) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: selector}, MinAvailable: new(intstr.Parse(value))},
	}
}

// MaxUnavailable returns a budget. value is a number or a percentage.
func MaxUnavailable(namespace, name string, selector Labels, value string) *policyv1.PodDisruptionBudget {
	budget := MinAvailable(namespace, name, selector, value)
	budget.Spec.MinAvailable, budget.Spec.MaxUnavailable = nil, budget.Spec.MinAvailable
	return budget
}

// SetReady reports a pod as running, and as ready or not.
func SetReady(ctx context.Context, client kubernetes.Interface, namespace, name string, ready bool) error {
	status := corev1.ConditionFalse
	if ready {
		status = corev1.ConditionTrue
	}
	patch := fmt.Appendf(nil, `{"status":{"phase":"Running","conditions":[{"type":"Ready","status":%q}]}}`, status)
	_, err := client.CoreV1().Pods(namespace).Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

// CreateReady creates a pod and reports it ready.
func CreateReady(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) error {
	if _, err := client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{}); err != nil {
		return err
	}
	return SetReady(ctx, client, pod.Namespace, pod.Name, true)
}

// Evict asks the Eviction API once. client-go would wait and retry on some refusals.
func Evict(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) error {
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	return client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		MaxRetries(0).Body(eviction).Do(ctx).Error()
}
