package replicaset

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reeve-k8s/reeve/staging/resource"
)

// kind is all that differs between ReplicaSets and ReplicationControllers.
type kind[T resource.Object] struct {
	schema.GroupVersionKind
	// queueName is stock's, which dashboards and alerts know.
	queueName string
	// view returns a ReplicaSet that shares memory with its argument.
	view        func(T) *appsv1.ReplicaSet
	writeStatus func(context.Context, T, appsv1.ReplicaSetStatus) (T, error)
}

// New returns the controller of ReplicaSets. It has started nothing and written nothing.
func New(config Config, sets *resource.Handle[*appsv1.ReplicaSet]) (*Controller[*appsv1.ReplicaSet], error) {
	return newController(config, sets, kind[*appsv1.ReplicaSet]{
		GroupVersionKind: appsv1.SchemeGroupVersion.WithKind("ReplicaSet"),
		queueName:        "replicaset",
		view:             func(set *appsv1.ReplicaSet) *appsv1.ReplicaSet { return set },
		writeStatus: func(ctx context.Context, set *appsv1.ReplicaSet, status appsv1.ReplicaSetStatus) (*appsv1.ReplicaSet, error) {
			update := *set
			update.Status = status
			return config.Client.AppsV1().ReplicaSets(set.Namespace).UpdateStatus(ctx, &update, metav1.UpdateOptions{})
		},
	})
}

// NewForReplicationControllers is New for the older kind.
func NewForReplicationControllers(config Config, sets *resource.Handle[*corev1.ReplicationController]) (*Controller[*corev1.ReplicationController], error) {
	return newController(config, sets, kind[*corev1.ReplicationController]{
		GroupVersionKind: corev1.SchemeGroupVersion.WithKind("ReplicationController"),
		queueName:        "replicationmanager",
		view:             asReplicaSet,
		writeStatus: func(ctx context.Context, set *corev1.ReplicationController, status appsv1.ReplicaSetStatus) (*corev1.ReplicationController, error) {
			update := *set
			update.Status = asOlderStatus(status)
			return config.Client.CoreV1().ReplicationControllers(set.Namespace).UpdateStatus(ctx, &update, metav1.UpdateOptions{})
		},
	})
}

func asReplicaSet(older *corev1.ReplicationController) *appsv1.ReplicaSet {
	spec, status := &older.Spec, &older.Status
	set := &appsv1.ReplicaSet{
		ObjectMeta: older.ObjectMeta,
		Spec: appsv1.ReplicaSetSpec{
			Replicas: spec.Replicas, MinReadySeconds: spec.MinReadySeconds,
			Selector: &metav1.LabelSelector{MatchLabels: spec.Selector}, Template: *spec.Template,
		},
		Status: appsv1.ReplicaSetStatus{
			ObservedGeneration: status.ObservedGeneration, Replicas: status.Replicas, FullyLabeledReplicas: status.FullyLabeledReplicas,
			ReadyReplicas: status.ReadyReplicas, AvailableReplicas: status.AvailableReplicas,
		},
	}
	for _, c := range status.Conditions {
		set.Status.Conditions = append(set.Status.Conditions, appsv1.ReplicaSetCondition{
			Type: appsv1.ReplicaSetConditionType(c.Type), Status: c.Status, LastTransitionTime: c.LastTransitionTime, Reason: c.Reason, Message: c.Message,
		})
	}
	return set
}

func asOlderStatus(status appsv1.ReplicaSetStatus) corev1.ReplicationControllerStatus {
	older := corev1.ReplicationControllerStatus{
		ObservedGeneration: status.ObservedGeneration, Replicas: status.Replicas, FullyLabeledReplicas: status.FullyLabeledReplicas,
		ReadyReplicas: status.ReadyReplicas, AvailableReplicas: status.AvailableReplicas,
	}
	for _, c := range status.Conditions {
		older.Conditions = append(older.Conditions, corev1.ReplicationControllerCondition{
			Type: corev1.ReplicationControllerConditionType(c.Type), Status: c.Status, LastTransitionTime: c.LastTransitionTime, Reason: c.Reason, Message: c.Message,
		})
	}
	return older
}
