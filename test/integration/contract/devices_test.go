package contract

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1alpha3 "k8s.io/api/resource/v1alpha3"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/contract"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

func init() {
	scenarios = append(scenarios, resourceClaims())
}

// addDevices adds the scenarios that need a release with DeviceTaintRules and pool status.
func addDevices(ctx context.Context) error {
	served, err := env.ServePoolStatus(ctx)
	if served {
		scenarios = append(scenarios, deviceTaints(), poolStatus())
	}
	return err
}

// addPodWithDevice does what the scheduler would, for a pod and a claim of one name.
func addPodWithDevice(s contract.Space, name, pool string) {
	s.Create("ResourceClaim/"+name, "{metadata: {finalizers: ["+resourcev1.Finalizer+"]}, "+objects.DeviceRequest+"}")
	s.AddPod(name, "", "nodeName: "+contract.SharedNode+", resourceClaims: [{name: gpu, resourceClaimName: "+name+"}]")
	s.Patch("ResourceClaim/"+name, objects.Allocation(pool, name, s.Read("Pod/"+name, "{.metadata.uid}")), "status")
}

func addSlice(s contract.Space, pool, taints string) {
	s.Create("ResourceSlice/"+pool, "spec: {driver: gpu.test, allNodes: true, pool: {name: "+pool+", generation: 1, resourceSliceCount: 1}, "+
		"devices: [{name: gpu, taints: ["+taints+"]}, {name: spare}]}")
}

func resourceClaims() contract.Scenario {
	const (
		made   = "ResourceClaim {.metadata.generateName}{.status.reservedFor[*].name}"
		shared = "ResourceClaim/held {.status.allocation.devices.results[*].device}:{.metadata.finalizers[*]}"
	)
	return contract.Scenario{
		Controller: "resourceclaim-controller",
		Kinds:      []string{"Pod", "ResourceClaim", "ResourceClaimTemplate"},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				s.Create("ResourceClaimTemplate/gpu", "spec: {"+objects.DeviceRequest+"}")
				s.AddPod("web", "", "resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]")
			},
			Want: contract.Want{made: "web-gpu-", "Pod/web {.status.resourceClaimStatuses[*].resourceClaimName}": `web-gpu-\w+`},
		}, {
			Do:   func(s contract.Space) { addPodWithDevice(s, "held", "$NS") },
			Want: contract.Want{made: "held web-gpu-", shared: "gpu:.+"},
		}, {
			Do: func(s contract.Space) {
				s.AddPod("late", "", "resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]")
				s.Patch("Pod/held", "status: {phase: Succeeded}", "status")
			},
			// A manager that is killed between the two writes leaves the finalizer, until the claim is deleted.
			Want: contract.Want{made: " late-gpu- web-gpu-", shared: ":.*", "Pod/late {.status.resourceClaimStatuses[*].name}": "gpu"},
		}},
		Invariants: map[string]contract.Invariant{
			"one claim for each pod and entry": contract.OnWrite(func(state contract.State, old, claim *resourcev1.ResourceClaim) error {
				if old == nil && slices.ContainsFunc(contract.List[*resourcev1.ResourceClaim](state), func(other *resourcev1.ResourceClaim) bool {
					return other.Name != claim.Name && other.GenerateName == claim.GenerateName
				}) {
					return errors.New("this is a second")
				}
				return nil
			}),
			"a pod that can run keeps its device": contract.OnWrite(func(state contract.State, old, claim *resourcev1.ResourceClaim) error {
				if old != nil && len(old.Status.ReservedFor) > 0 && (claim == nil || len(claim.Status.ReservedFor) == 0) &&
					active(contract.Get[*corev1.Pod](state, "Pod/"+old.Status.ReservedFor[0].Name)) {
					return errors.New("it has not")
				}
				return nil
			}),
		},
	}
}

func deviceTaints() contract.Scenario {
	const (
		pods  = `Pod {.metadata.name}:{.status.conditions[?(@.type=="DisruptionTarget")].reason}:{.metadata.deletionGracePeriodSeconds}`
		gone  = ":DeletionByDeviceTaintManager:30"
		taint = "{key: gpu.test/broken, effect: NoExecute}"
	)
	return contract.Scenario{
		Controller: "device-taint-eviction-controller",
		Kinds:      []string{"Pod", "ResourceClaim", "ResourceSlice"},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				addSlice(s, "$NS", taint)
				addPodWithDevice(s, "first", "$NS")
			},
			Want: contract.Want{pods: "first" + gone},
		}, {
			Do: func(s contract.Space) {
				s.Patch("ResourceSlice/$NS", "spec: {devices: [{name: gpu}]}")
				s.Create("DeviceTaintRule/$NS", "spec: {deviceSelector: {pool: $NS}, taint: {key: gpu.test/broken, effect: None}}")
			},
			Want: contract.Want{"DeviceTaintRule {.status.conditions[*].reason}": "NoEffect"},
		}, {
			Do:   func(s contract.Space) { addPodWithDevice(s, "second", "$NS") },
			Want: contract.Want{pods: "first" + gone + " second::"},
		}, {
			Do: func(s contract.Space) {
				s.Delete("DeviceTaintRule/$NS")
				s.Patch("ResourceSlice/$NS", "spec: {devices: [{name: gpu, taints: ["+taint+"]}]}")
			},
			Want: contract.Want{pods: "first" + gone + " second" + gone},
		}},
		StockRewrites: []string{"DeviceTaintRule/$NS"},
		Invariants: map[string]contract.Invariant{
			"only a taint that is there evicts": contract.OnWrite(func(state contract.State, old, pod *corev1.Pod) error {
				if deletes(old, pod) && len(contract.Get[*resourcev1.ResourceSlice](state, "ResourceSlice/$NS").Spec.Devices[0].Taints) == 0 {
					return errors.New("no taint drives the pod out")
				}
				return nil
			}),
		},
	}
}

func poolStatus() contract.Scenario {
	const answers = "ResourcePoolStatusRequest {.status.pools[*].totalDevices}/{.status.pools[*].allocatedDevices}/{.status.pools[*].availableDevices}"
	ask := func(s contract.Space, name string) {
		s.Create("ResourcePoolStatusRequest/$NS-"+name, "spec: {driver: gpu.test, poolName: $NS}")
	}
	return contract.Scenario{
		Controller: "resourcepoolstatusrequest-controller",
		StockFlags: []string{cluster.PoolStatusGate},
		// An answer is a snapshot of the caches, so one that trails gives an older one.
		Kinds: []string{"ResourcePoolStatusRequest"},
		Steps: []contract.Step{{
			Do:   func(s contract.Space) { ask(s, "early") },
			Want: contract.Want{"ResourcePoolStatusRequest {.status.poolCount}": "0"},
		}, {
			Do: func(s contract.Space) {
				s.Create("ResourceClaim/held", objects.DeviceRequest)
				s.Patch("ResourceClaim/held", objects.Allocation("$NS", "", ""), "status")
				addSlice(s, "$NS", "")
				s.Create("ResourcePoolStatusRequest/$NS-other", "spec: {driver: other.test}")
			},
			Want: contract.Want{"ResourcePoolStatusRequest {.status.poolCount}": "0 0"},
		}, {
			Do:   func(s contract.Space) { ask(s, "late") },
			Want: contract.Want{answers: "// // 2/1/1"},
		}},
		Invariants: map[string]contract.Invariant{
			"a request is kept for its hour": contract.OnWrite(func(_ contract.State, old, request *resourcev1alpha3.ResourcePoolStatusRequest) error {
				if request == nil {
					return fmt.Errorf("it was made at %s", old.CreationTimestamp)
				}
				return nil
			}),
		},
	}
}
