package devicetainteviction

import (
	"testing"
	"time"

	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

func TestEvictsAtCountsFromTheTaint(t *testing.T) {
	added := metav1.Unix(1000, 0)
	rule := &resourcev1.DeviceTaintRule{Spec: resourcev1.DeviceTaintRuleSpec{
		DeviceSelector: &resourcev1.DeviceTaintSelector{},
		Taint: resourcev1.DeviceTaint{
			Key:       "broken",
			Effect:    resourcev1.DeviceTaintEffectNoExecute,
			TimeAdded: &added,
		},
	}}
	claim := &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Name: "gpu"}, Status: resourcev1.ResourceClaimStatus{
		ReservedFor: []resourcev1.ResourceClaimConsumerReference{{UID: "1"}},
		Allocation: &resourcev1.AllocationResult{Devices: resourcev1.DeviceAllocationResult{Results: []allocatedDevice{
			{
				Tolerations: []resourcev1.DeviceToleration{
					{Operator: resourcev1.DeviceTolerationOpExists, TolerationSeconds: new(int64(60))},
				},
			},
		}}},
	}}
	pod := &podcache.Pod{
		ObjectMeta: metav1.ObjectMeta{UID: "1"},
		NodeName:   "a",
		Storage:    &podcache.Storage{Devices: []podcache.DeviceClaim{{Claim: "gpu"}}},
	}
	if due, evicts := EvictsAt(rule, claim, pod); !evicts || !due.Equal(added.Add(time.Minute)) {
		t.Errorf("Want an eviction after a minute, have %t at %s", evicts, due)
	}
	pod.UID = "2"
	if _, evicts := EvictsAt(rule, claim, pod); evicts {
		t.Error("A pod for which the claim is not reserved is evicted")
	}
}
