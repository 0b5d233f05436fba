package podcache

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

func TestCompactKeepsOnlyWhatIsRead(t *testing.T) {
	now, controller := metav1.Now(), metav1.OwnerReference{Name: "boss", Controller: new(true)}
	kept := metav1.ObjectMeta{
		Namespace:                  "ns",
		Name:                       "a",
		UID:                        "uid",
		ResourceVersion:            "7",
		Generation:                 2,
		DeletionTimestamp:          &now,
		DeletionGracePeriodSeconds: new(int64(30)),
		Labels:                     map[string]string{"app": "web"},
		Annotations:                map[string]string{"listed": "x"},
		Finalizers:                 []string{"hold"},
		OwnerReferences:            []metav1.OwnerReference{{Name: "other"}, controller},
	}
	full := &corev1.Pod{
		ObjectMeta: *kept.DeepCopy(),
		Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionUnknown},
			{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: "why", LastTransitionTime: now},
		}},
	}
	full.Spec = corev1.PodSpec{NodeName: "node", HostNetwork: true}
	full.Status.PodIPs = []corev1.PodIP{{IP: "10.0.0.1"}}
	full.Annotations["unlisted"] = "y"
	full.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kubelet"}}

	want := &Pod{
		ObjectMeta: kept, NodeName: "node", HostNetwork: true,
		Phase: corev1.PodRunning, IPs: full.Status.PodIPs, DisruptionTarget: &Condition{Reason: "why", Since: now},
		HasReadyCondition: true,
		Outcome: &Outcome{Finished: now.Add(-30 * time.Second), Conditions: []ConditionStatus{
			{
				Type:   corev1.PodReady,
				Status: corev1.ConditionUnknown,
			},
			{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue},
		}},
	}
	if diff := cmp.Diff(want, Compact(full, []string{"listed", "absent"}).DeepCopyObject()); diff != "" {
		t.Error(diff)
	}
}

func TestListReadsEveryPage(t *testing.T) {
	client := fake.NewClientset()
	client.PrependReactor("list", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		opts := action.(clienttesting.ListActionImpl).ListOptions
		if opts.Limit != pageSize || opts.ResourceVersion != "" {
			return true, nil, fmt.Errorf("not a consistent page: %+v", opts)
		}
		next := map[string]string{"": "second", "second": "third"}[opts.Continue]
		return true, &corev1.PodList{
			ListMeta: metav1.ListMeta{ResourceVersion: "7", Continue: next},
			Items:    make([]corev1.Pod, 2),
		}, nil
	})
	source := NewSource(client, nil)
	if pods, version, err := source.list(
		t.Context(),
		"",
		labels.Everything(),
	); len(pods) != 6 || version != "7" ||
		err != nil {
		t.Errorf("Everything: %d pods at %q, %v", len(pods), version, err)
	}
	if pods, err := source.List(t.Context(), "", labels.Nothing()); len(pods) != 0 || err != nil {
		t.Errorf("Nothing: %d pods, %v", len(pods), err)
	}
}
