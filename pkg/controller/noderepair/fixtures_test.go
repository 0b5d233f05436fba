package noderepair

import (
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// epoch is a Monday's noon.
var epoch = time.Date(2030, time.January, 7, 12, 0, 0, 0, time.UTC)

func duration(d time.Duration) *v1alpha1.Duration {
	return &v1alpha1.Duration{Duration: metav1.Duration{Duration: d}}
}

// defaultPolicy is what the API server makes of a selector and a provider.
func defaultPolicy() *v1alpha1.NodeRepairPolicy {
	return &v1alpha1.NodeRepairPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: "workers", UID: "workers-uid", Generation: 1},
		Spec: v1alpha1.NodeRepairPolicySpec{
			RepairSettings: v1alpha1.RepairSettings{
				NodeSelector:        metav1.LabelSelector{MatchLabels: map[string]string{"pool": "workers"}},
				Provider:            v1alpha1.Provider{AWS: &v1alpha1.AWSProvider{Groups: []string{"main"}}},
				UnhealthyConditions: notReadyFor(10 * time.Minute),
				HealthyFor:          duration(2 * time.Minute), StartupGrace: duration(2 * time.Minute), RegistrationTimeout: duration(15 * time.Minute),
				StormGuard:     v1alpha1.StormGuard{ZonePercent: 55, Cooldown: duration(5 * time.Minute)},
				OnSurgeFailure: v1alpha1.SurgeFailureHold,
				Drain:          v1alpha1.Drain{Timeout: duration(30 * time.Minute), UnreachableTimeout: duration(time.Minute), OnTimeout: v1alpha1.DrainTimeoutTerminate},
			},
			MaxConcurrent: 1, MaxPerHour: 6, ControlPlane: v1alpha1.ControlPlaneNever, ProtectedPods: v1alpha1.ProtectedPodsHold,
			Backoff: v1alpha1.Backoff{Initial: duration(10 * time.Minute), Max: duration(4 * time.Hour), MaxFailures: 3, StableAfter: duration(time.Hour)},
		},
	}
}

func notReadyFor(tolerance time.Duration) []v1alpha1.UnhealthyCondition {
	return []v1alpha1.UnhealthyCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionFalse, For: duration(tolerance)},
		{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, For: duration(tolerance)},
	}
}

// newNode returns the Node of the machine with the same name.
func newNode(name string, ready corev1.ConditionStatus, since time.Time) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name + "-uid"), Labels: map[string]string{"pool": "workers"}},
		Spec:       corev1.NodeSpec{ProviderID: "test:///" + name},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready, LastTransitionTime: metav1.NewTime(since)}}},
	}
}

func identifyInTests(providerID string) (string, error) {
	if id, ours := strings.CutPrefix(providerID, "test:///"); ours {
		return id, nil
	}
	if providerID == "" || strings.Contains(providerID, "/") {
		return "", errors.New("a strange providerID")
	}
	return providerID, nil
}

// newPod returns a ReplicaSet's pod, with the label app.
func newPod(name, app string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: "default", Name: name, UID: types.UID(name + "-uid"), Labels: map[string]string{"app": app},
		OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", Controller: new(true)}},
	}}
}

func newBudget(app, maxUnavailable string) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: app},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}, MaxUnavailable: new(intstr.Parse(maxUnavailable)),
		},
	}
}
