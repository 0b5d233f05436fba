package contract

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/test/internal/contract"
)

func init() {
	const (
		replicas, maxSurge = 2, 1

		sets   = "ReplicaSet {.spec.template.spec.containers[0].image}={.status.replicas}"
		status = `Deployment/web {.status.updatedReplicas}/{.status.replicas} {.status.conditions[?(@.type=="Progressing")].reason}`
	)
	rollOut := func(image string) func(contract.Space) {
		return func(s contract.Space) { s.Patch("Deployment/web", "spec: {template: "+template(image)+"}") }
	}
	scenarios = append(scenarios, contract.Scenario{
		Controller: "deployment-controller",
		Needs:      []string{"replicaset-controller"},
		Kinds:      []string{"Deployment", "ReplicaSet", "Pod"},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				s.Create("Deployment/web", fmt.Sprintf(`spec: {replicas: %d, selector: {matchLabels: {app: web}}, template: %s,
					strategy: {rollingUpdate: {maxSurge: %d, maxUnavailable: 0}}}`, replicas, template("one"), maxSurge))
			},
			Want: contract.Want{sets: "one=2", status: "2/2 NewReplicaSetAvailable"},
		}, {
			// This rollout stalls, with its surge used up.
			Do:          rollOut(contract.BrokenImage),
			Want:        contract.Want{sets: "broken=1 one=2", status: "1/3 (ReplicaSetUpdated|NewReplicaSetCreated|FoundNewReplicaSet)"},
			WantOfReeve: contract.Want{status: "1/3 ReplicaSetUpdated"},
		}, {
			Do: rollOut("two"),
			Want: contract.Want{
				sets: "broken=0 one=0 two=2", status: "2/2 NewReplicaSetAvailable",
				`ReplicaSet {.metadata.annotations.deployment\.kubernetes\.io/revision}`: "1 2 3",
			},
		}},
		Invariants: map[string]contract.Invariant{
			"maxSurge holds": contract.OnWrite(func(state contract.State, _, _ *appsv1.ReplicaSet) error {
				var total int32
				for _, set := range contract.List[*appsv1.ReplicaSet](state) {
					total += *set.Spec.Replicas
				}
				if total > replicas+maxSurge {
					return fmt.Errorf("the ReplicaSets ask for %d pods", total)
				}
				return nil
			}),
			"maxUnavailable holds": contract.OnWrite(func(state contract.State, old, pod *corev1.Pod) error {
				if left := countPods(state, healthy); deletes(old, pod) && left < replicas {
					return fmt.Errorf("it leaves %d ready pods", left)
				}
				return nil
			}),
			"no collision is made up": contract.OnWrite(func(_ contract.State, _, deployment *appsv1.Deployment) error {
				if count := deployment.Status.CollisionCount; count != nil {
					return fmt.Errorf("it counts %d", *count)
				}
				return nil
			}),
		},
	})
}
