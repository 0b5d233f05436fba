package objects

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

// MachineNode returns a Ready Node of a pool.
func MachineNode(name, providerID, pool string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: Labels{"pool": pool}},
		Spec:       corev1.NodeSpec{ProviderID: providerID},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now()},
		}},
	}
}

// RegisterMachine plays a kubelet that joins a pool.
func RegisterMachine(ctx context.Context, client kubernetes.Interface, name, providerID, pool string) error {
	_, err := client.CoreV1().Nodes().Create(ctx, MachineNode(name, providerID, pool), metav1.CreateOptions{})
	return err
}

// SetNodeCondition reports that a condition has had a status since a time.
func SetNodeCondition(ctx context.Context, client kubernetes.Interface, node string, condition corev1.NodeConditionType, status corev1.ConditionStatus, since time.Time) error {
	patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":%q,"status":%q,"lastTransitionTime":%q,"lastHeartbeatTime":%q}]}}`,
		condition, status, since.UTC().Format(time.RFC3339), time.Now().UTC().Format(time.RFC3339))
	_, err := client.CoreV1().Nodes().Patch(ctx, node, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}
