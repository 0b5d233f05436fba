package disruption

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

var now = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) metav1.Time { return metav1.NewTime(now.Add(-d)) }

func readyPod(name string) *podcache.Pod {
	return &podcache.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Ready: true}
}

func deletedPod(name string, since time.Duration) *podcache.Pod {
	pod := readyPod(name)
	pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(ago(since-30*time.Second)), new(int64(30))
	return pod
}

func TestPlanCounts(t *testing.T) {
	for _, test := range []struct {
		minAvailable, maxUnavailable string
		ready, unready, scale        int32
		want                         [4]int32 // expected, desired, healthy, allowed
	}{
		{minAvailable: "2", ready: 3, unready: 1, scale: 9, want: [4]int32{4, 2, 3, 1}},
		{minAvailable: "5", ready: 3, want: [4]int32{3, 5, 3, 0}},
		{minAvailable: "0", want: [4]int32{0, 0, 0, 0}},
		{minAvailable: "50%", ready: 7, scale: 7, want: [4]int32{7, 4, 7, 3}},
		{maxUnavailable: "50%", ready: 7, scale: 7, want: [4]int32{7, 3, 7, 4}},
		{maxUnavailable: "1%", ready: 1, scale: 1, want: [4]int32{1, 0, 1, 1}},
		{maxUnavailable: "0", ready: 3, scale: 3, want: [4]int32{3, 3, 3, 0}},
		{maxUnavailable: "9", ready: 3, scale: 3, want: [4]int32{3, 0, 3, 3}},
		{maxUnavailable: "1", ready: 5, scale: 3, want: [4]int32{3, 2, 5, 3}},
		{maxUnavailable: "1", ready: 2, want: [4]int32{0, 0, 2, 0}},
		{maxUnavailable: "1", minAvailable: "0", ready: 3, scale: 3, want: [4]int32{3, 2, 3, 1}},
		{ready: 3, scale: 3, want: [4]int32{0, 0, 3, 0}},
	} {
		o := observed{budget: &policyv1.PodDisruptionBudget{}, owners: ownersScale{replicas: test.scale}}
		if test.minAvailable != "" {
			o.budget.Spec.MinAvailable = new(intstr.Parse(test.minAvailable))
		}
		if test.maxUnavailable != "" {
			o.budget.Spec.MaxUnavailable = new(intstr.Parse(test.maxUnavailable))
		}
		for i := range test.ready + test.unready {
			o.pods = append(o.pods, &podcache.Pod{Ready: i < test.ready})
		}
		d, err := plan(o, now)
		have := [4]int32{d.status.ExpectedPods, d.status.DesiredHealthy, d.status.CurrentHealthy, d.status.DisruptionsAllowed}
		if err != nil || have != test.want {
			t.Errorf("%+v: have %v, %v", test, have, err)
		}
	}
}

func TestPlanEvictions(t *testing.T) {
	for name, test := range map[string]struct {
		pod  *podcache.Pod
		age  time.Duration
		want string
	}{
		"awaited":             {readyPod("a"), time.Minute, "healthy 0, entries [a], recheck in 1m0.001s"},
		"at its last moment":  {readyPod("a"), evictionTimeout, "healthy 0, entries [a], recheck in 1ms"},
		"timed out":           {readyPod("a"), evictionTimeout + time.Second, "healthy 1, entries [], not deleted, unconfirmed"},
		"terminating":         {deletedPod("a", time.Minute), time.Minute, "healthy 0, entries []"},
		"terminating for old": {deletedPod("a", time.Hour), time.Hour, "healthy 0, entries []"},
		"a namesake before":   {deletedPod("a", time.Hour), time.Minute, "healthy 0, entries [], unconfirmed"},
		"not among the pods":  {readyPod("b"), time.Minute, "healthy 1, entries [], unconfirmed"},
	} {
		budget := &policyv1.PodDisruptionBudget{Status: policyv1.PodDisruptionBudgetStatus{DisruptedPods: map[string]metav1.Time{"a": ago(test.age)}}}
		d, err := plan(observed{budget: budget, pods: []*podcache.Pod{test.pod}}, now)
		have := fmt.Sprintf("healthy %d, entries %v", d.status.CurrentHealthy, slices.Collect(maps.Keys(d.status.DisruptedPods)))
		if d.recheckAfter > 0 {
			have += fmt.Sprint(", recheck in ", d.recheckAfter)
		}
		have += strings.Repeat(", not deleted", len(d.notDeleted))
		if d.unconfirmed {
			have += ", unconfirmed"
		}
		if err != nil || have != test.want {
			t.Errorf("%s: want %q, have %q, %v", name, test.want, have, err)
		}
	}
}

func TestPlanOwnsOneConditionAndLeavesItsInputAlone(t *testing.T) {
	theirs := metav1.Condition{Type: "Other", Status: metav1.ConditionTrue}
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Generation: 3},
		Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(1))},
		Status: policyv1.PodDisruptionBudgetStatus{Conditions: []metav1.Condition{theirs, {
			Type: "DisruptionAllowed", Status: metav1.ConditionFalse, Reason: "SyncFailed", Message: "old", LastTransitionTime: ago(time.Hour),
		}}},
	}
	before := budget.DeepCopy()
	for pods, want := range map[int]metav1.Condition{
		1: {Type: "DisruptionAllowed", Status: "False", Reason: "InsufficientPods", ObservedGeneration: 3, LastTransitionTime: ago(time.Hour)},
		2: {Type: "DisruptionAllowed", Status: "True", Reason: "SufficientPods", ObservedGeneration: 3, LastTransitionTime: ago(0)},
	} {
		d, err := plan(observed{budget: budget, pods: slices.Repeat([]*podcache.Pod{readyPod("a")}, pods)}, now)
		if diff := cmp.Diff([]metav1.Condition{theirs, want}, d.status.Conditions) + cmp.Diff(before, budget); diff != "" || err != nil {
			t.Errorf("%d pods: %v\n%s", pods, err, diff)
		}
	}
}

func TestFailSafe(t *testing.T) {
	good := policyv1.PodDisruptionBudgetStatus{
		ObservedGeneration: 2, ExpectedPods: 3, DesiredHealthy: 1, CurrentHealthy: 3, DisruptionsAllowed: 1, DisruptedPods: map[string]metav1.Time{"a": ago(0)},
	}
	cause := fault{errors.New("first")}
	ours, write := failSafe(good, cause, now)
	want := *good.DeepCopy()
	want.DisruptionsAllowed = 0
	want.Conditions = []metav1.Condition{{
		Type: "DisruptionAllowed", Status: "False", Reason: "SyncFailed", Message: "cannot compute the budget: first", ObservedGeneration: 2, LastTransitionTime: ago(0),
	}}
	if diff := cmp.Diff(want, ours); diff != "" || !write {
		t.Errorf("Write is %t:\n%s", write, diff)
	}

	stocks := *ours.DeepCopy()
	stocks.Conditions[0].Message = "found no controllers for pod"
	for name, test := range map[string]struct {
		old   policyv1.PodDisruptionBudgetStatus
		cause error
		want  bool
	}{
		"the same fault":      {ours, cause, false},
		"another fault":       {ours, fault{errors.New("second")}, true},
		"a passing error":     {ours, errors.New("timeout on port 40123"), false},
		"stock's own wording": {stocks, cause, false},
	} {
		if _, write := failSafe(test.old, test.cause, now); write != test.want {
			t.Errorf("%s: write is %t", name, write)
		}
	}
	if long, _ := failSafe(good, errors.New(strings.Repeat("ü", 1<<20)), now); len(long.Conditions[0].Message) > 32<<10 {
		t.Error("The API server would refuse the message, and evictions would go on")
	}
}
