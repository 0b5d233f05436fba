package contract

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/reeve-k8s/reeve/test/internal/contract"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

var errStillHeld = errors.New("it is still in use")

func init() {
	scenarios = append(scenarios, protectingClaims(), protectingVolumes(), protectingAttributesClasses())
}

func protectingClaims() contract.Scenario {
	const names = "PersistentVolumeClaim {.metadata.name}"
	deleteClaim := func(s contract.Space, name string, used bool) {
		s.Create("PersistentVolumeClaim/"+name, objects.Claim("", "1Gi", ""))
		if used {
			s.AddPod(name, "", atOnce+"nodeName: "+contract.SharedNode+", "+objects.Mounting(name))
		}
		s.Delete("PersistentVolumeClaim/" + name)
	}
	return contract.Scenario{
		Controller: claimProtection,
		Kinds:      []string{"PersistentVolumeClaim", "Pod"},
		Steps: []contract.Step{{
			Do:   func(s contract.Space) { deleteClaim(s, "unused", false) },
			Want: contract.Want{names: ""},
		}, {
			Do: func(s contract.Space) {
				deleteClaim(s, "first", true)
				s.Patch("Pod/first", "status: {phase: Succeeded}", "status")
			},
			Want: contract.Want{names: "first"},
		}, {
			Do: func(s contract.Space) {
				deleteClaim(s, "second", true)
				s.Delete("Pod/first")
			},
			Want: contract.Want{names: "second"},
		}},
		Invariants: map[string]contract.Invariant{
			"a claim outlasts its pods": contract.OnWrite(func(state contract.State, old, claim *corev1.PersistentVolumeClaim) error {
				if claim == nil && contract.Get[*corev1.Pod](state, "Pod/"+old.Name) != nil {
					return errStillHeld
				}
				return nil
			}),
		},
	}
}

func protectingVolumes() contract.Scenario {
	const volumes = "PersistentVolume {.metadata.name}:{.status.phase}"
	return contract.Scenario{
		Controller: "persistentvolume-protection-controller",
		Needs:      []string{binder, claimProtection},
		Kinds:      []string{"PersistentVolume"},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				addPair(s, "bound", "", objects.NFS)
				s.Create("PersistentVolume/$NS-free", objects.Volume("$NS", "1Gi", objects.NFS))
				s.Delete("PersistentVolume/$NS-free")
			},
			Want: contract.Want{volumes: "$NS-bound:Bound", "PersistentVolumeClaim {.status.phase}": "Bound"},
		}, {
			Do:   func(s contract.Space) { s.Delete("PersistentVolume/$NS-bound") },
			Want: contract.Want{volumes: "$NS-bound:Bound"},
		}, {
			Do:   func(s contract.Space) { s.Delete("PersistentVolumeClaim/bound") },
			Want: contract.Want{volumes: ""},
		}},
		Invariants: map[string]contract.Invariant{
			"a bound volume stays": contract.OnWrite(func(_ contract.State, old, volume *corev1.PersistentVolume) error {
				if volume == nil && old.Status.Phase == corev1.VolumeBound {
					return errStillHeld
				}
				return nil
			}),
		},
	}
}

func protectingAttributesClasses() contract.Scenario {
	const names = "VolumeAttributesClass {.metadata.name}"
	addClass := func(s contract.Space, name string) {
		s.Create("VolumeAttributesClass/$NS-"+name, "{driverName: none.test, parameters: {iops: '1'}}")
	}
	return contract.Scenario{
		Controller: "volumeattributesclass-protection-controller",
		Needs:      []string{claimProtection},
		Kinds:      []string{"VolumeAttributesClass", "PersistentVolumeClaim"},
		Steps: []contract.Step{{
			// Stock trusts its cache of claims, so it gets a step in which to see this one.
			Do: func(s contract.Space) {
				s.Create("PersistentVolumeClaim/data", objects.Claim("", "1Gi", "volumeAttributesClassName: $NS-used"))
				addClass(s, "used")
				addClass(s, "unused")
				s.Delete("VolumeAttributesClass/$NS-unused")
			},
			Want: contract.Want{names: "$NS-used"},
		}, {
			Do:   func(s contract.Space) { s.Delete("VolumeAttributesClass/$NS-used") },
			Want: contract.Want{names: "$NS-used"},
		}, {
			Do:   func(s contract.Space) { s.Delete("PersistentVolumeClaim/data") },
			Want: contract.Want{names: ""},
		}},
		Invariants: map[string]contract.Invariant{
			"a class outlasts its claims": contract.OnWrite(func(state contract.State, old, class *storagev1.VolumeAttributesClass) error {
				for _, claim := range contract.List[*corev1.PersistentVolumeClaim](state) {
					if class == nil && *claim.Spec.VolumeAttributesClassName == old.Name {
						return errStillHeld
					}
				}
				return nil
			}),
		},
	}
}
