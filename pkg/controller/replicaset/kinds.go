package replicaset

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/reeve-k8s/reeve/pkg/internal/update"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// kind is all that differs between ReplicaSets and ReplicationControllers.
type kind struct {
	schema.GroupVersionKind
	client   rest.Interface
	resource string
	// queueName is stock's, which dashboards and alerts know.
	queueName string
	// writeStatus sends no spec, which the status subresource ignores. It reports whether the server kept terminatingReplicas.
	writeStatus func(context.Context, *workloadcache.ReplicaSet, appsv1.ReplicaSetStatus) (bool, error)
}

// New returns the controller of ReplicaSets. It has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	client := config.Client.AppsV1()
	return newController(config, kind{
		GroupVersionKind: appsv1.SchemeGroupVersion.WithKind("ReplicaSet"),
		client:           client.RESTClient(), resource: "replicasets", queueName: "replicaset",
		writeStatus: func(ctx context.Context, set *workloadcache.ReplicaSet, status appsv1.ReplicaSetStatus) (bool, error) {
			edited := &appsv1.ReplicaSet{ObjectMeta: set.ObjectMeta, Status: status}
			if set.Status.TerminatingReplicas != nil { // no server drops a field that the object has already
				return true, update.Put(ctx, client.RESTClient(), "replicasets", edited, "status")
			}
			written, err := client.ReplicaSets(set.Namespace).UpdateStatus(ctx, edited, metav1.UpdateOptions{})
			return err == nil && written.Status.TerminatingReplicas != nil, err
		},
	})
}

// NewForReplicationControllers is New for the older kind.
func NewForReplicationControllers(config Config) (*Controller, error) {
	client := config.Client.CoreV1()
	return newController(config, kind{
		GroupVersionKind: corev1.SchemeGroupVersion.WithKind("ReplicationController"),
		client:           client.RESTClient(), resource: "replicationcontrollers", queueName: "replicationmanager",
		writeStatus: func(ctx context.Context, set *workloadcache.ReplicaSet, status appsv1.ReplicaSetStatus) (bool, error) {
			edited := &corev1.ReplicationController{ObjectMeta: set.ObjectMeta, Status: asOlderStatus(status)}
			return false, update.Put(ctx, client.RESTClient(), "replicationcontrollers", edited, "status")
		},
	})
}

func asOlderStatus(status appsv1.ReplicaSetStatus) corev1.ReplicationControllerStatus {
	older := corev1.ReplicationControllerStatus{
		ObservedGeneration:   status.ObservedGeneration,
		Replicas:             status.Replicas,
		FullyLabeledReplicas: status.FullyLabeledReplicas,
		ReadyReplicas:        status.ReadyReplicas,
		AvailableReplicas:    status.AvailableReplicas,
	}
	for _, c := range status.Conditions {
		older.Conditions = append(older.Conditions, corev1.ReplicationControllerCondition{
			Type:               corev1.ReplicationControllerConditionType(c.Type),
			Status:             c.Status,
			LastTransitionTime: c.LastTransitionTime,
			Reason:             c.Reason,
			Message:            c.Message,
		})
	}
	return older
}
