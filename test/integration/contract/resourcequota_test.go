package contract

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/test/internal/contract"
)

func init() {
	const quota, figures = "ResourceQuota/limit", "ResourceQuota/limit {.status.used.pods}/{.status.hard.pods}"
	scenarios = append(scenarios, contract.Scenario{
		Controller: "resourcequota-controller",
		Kinds:      []string{"ResourceQuota", "Pod"},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				s.AddPod("a", "", "")
				s.AddPod("b", "", "")
				s.Create(quota, "spec: {hard: {pods: 3}}")
			},
			Want: contract.Want{figures: "2/3"},
		}, {
			Do:   func(s contract.Space) { s.Delete("Pod/a") },
			Want: contract.Want{figures: "1/3"},
		}, {
			// Admission charges for the pod, and the new limit is written while the cache may lack it.
			// This is the last step, since stock could erase that charge.
			Do:   func(s contract.Space) { s.AddPod("c", "", ""); s.Patch(quota, "spec: {hard: {pods: 4}}") },
			Want: contract.Want{figures: "2/4"},
		}},
		Invariants: map[string]contract.Invariant{
			"usage is never lowered below the truth": contract.OnWrite(func(state contract.State, old, current *corev1.ResourceQuota) error {
				if old == nil || current == nil {
					return nil
				}
				used, pods := current.Status.Used.Pods().Value(), int64(countPods(state, active))
				if used < old.Status.Used.Pods().Value() && used < pods {
					return fmt.Errorf("it shows %d of %d pods", used, pods)
				}
				return nil
			}),
		},
	})
}
