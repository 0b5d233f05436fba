package contract

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/contract"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// test/integration/storage has the volume controllers together, with an attacher, a provisioner and kubelets.

const (
	binder          = "persistentvolume-binder-controller"
	claimProtection = "persistentvolumeclaim-protection-controller"
	// atOnce lets a pod go without a kubelet.
	atOnce = "terminationGracePeriodSeconds: 0, "
)

// addPair creates a claim, and a volume of its name that is reserved for it.
func addPair(s contract.Space, name, class, source string) {
	s.Create("PersistentVolume/$NS-"+name, objects.Volume(class, "1Gi", "claimRef: {namespace: $NS, name: "+name+"}, "+source))
	s.Create("PersistentVolumeClaim/"+name, objects.Claim(class, "1Gi", "volumeName: $NS-"+name))
}

func init() {
	scenarios = append(scenarios, binding(), attaching(), expanding(), ephemeralVolumes())
}

func binding() contract.Scenario {
	const volumes = "PersistentVolume {.status.phase}:{.spec.claimRef.name}"
	addClaim := func(s contract.Space, name string) {
		s.Create("PersistentVolumeClaim/"+name, objects.Claim("$NS", "1Gi", ""))
	}
	return contract.Scenario{
		Controller: binder,
		Needs:      []string{claimProtection},
		StockFlags: []string{"--pvclaimbinder-sync-period=3s"}, // only its resync gives a new volume to a claim that waits
		Kinds:      []string{"PersistentVolume", "PersistentVolumeClaim"},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				s.Create("PersistentVolume/$NS-large", objects.Volume("$NS", "2Gi", objects.NFS))
				s.Create("PersistentVolume/$NS-small", objects.Volume("$NS", "1Gi", objects.NFS))
			},
			Want: contract.Want{volumes: "Available: Available:"},
		}, {
			Do:   func(s contract.Space) { addClaim(s, "first") },
			Want: contract.Want{volumes: "Available: Bound:first", "PersistentVolumeClaim/first {.status.capacity.storage}": "1Gi"},
		}, {
			Do: func(s contract.Space) {
				s.Delete("PersistentVolumeClaim/first")
				addClaim(s, "second")
			},
			Want: contract.Want{volumes: "Bound:second Released:first", "PersistentVolumeClaim {.status.capacity.storage}": "2Gi"},
		}},
		Invariants: map[string]contract.Invariant{
			"a volume stays with its claim": contract.OnWrite(func(state contract.State, old, volume *corev1.PersistentVolume) error {
				if old == nil || old.Spec.ClaimRef == nil {
					return nil
				}
				claim := contract.Get[*corev1.PersistentVolumeClaim](state, "PersistentVolumeClaim/"+old.Spec.ClaimRef.Name)
				if volume.Spec.ClaimRef == nil || volume.Spec.ClaimRef.UID != old.Spec.ClaimRef.UID || claim != nil && volume.Status.Phase == corev1.VolumeReleased {
					return fmt.Errorf("it is %s, for %v", volume.Status.Phase, volume.Spec.ClaimRef)
				}
				return nil
			}),
		},
	}
}

func attaching() contract.Scenario {
	const listed = "Node {.metadata.name}={.status.volumesAttached[*].name}"
	const name = `kubernetes.io/iscsi/iscsi.invalid:iqn.2020-01.test:$NS:0`
	addPod := func(s contract.Space, node string) {
		s.AddPod(node, "", atOnce+"nodeName: $NS-"+node+", "+objects.Mounting("data"))
	}
	return contract.Scenario{
		Controller: "persistentvolume-attach-detach-controller",
		Needs:      []string{binder},
		Kinds:      []string{"Pod", "Node", "PersistentVolumeClaim"},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				for _, node := range []string{"$NS-a", "$NS-b"} {
					s.AddNode(node)
					s.Patch("Node/"+node, "metadata: {annotations: {volumes.kubernetes.io/controller-managed-attach-detach: 'true'}}")
				}
				addPair(s, "data", "", objects.ISCSI("$NS"))
				addPod(s, "a")
			},
			Want: contract.Want{listed: "$NS-a=" + name + " $NS-b="},
		}, {
			Do: func(s contract.Space) {
				s.Patch("Node/$NS-a", "status: {volumesInUse: ['"+name+"']}", "status")
				addPod(s, "b")
			},
			Want: contract.Want{listed: "$NS-a=" + name + " $NS-b="},
		}, {
			Do: func(s contract.Space) {
				s.Delete("Pod/a")
				s.Patch("Node/$NS-a", "status: {volumesInUse: null}", "status")
			},
			Want: contract.Want{listed: "$NS-a= $NS-b=" + name},
		}},
		Invariants: map[string]contract.Invariant{
			"the volume is on one Node, and stays while it is in use": contract.OnWrite(func(state contract.State, _, node *corev1.Node) error {
				lacking := slices.DeleteFunc(contract.List[*corev1.Node](state), func(n *corev1.Node) bool { return len(n.Status.VolumesAttached) > 0 })
				if node != nil && (len(lacking) == 0 || len(node.Status.VolumesInUse) > len(node.Status.VolumesAttached)) {
					return fmt.Errorf("%d Nodes lack it, and this one uses %v", len(lacking), node.Status.VolumesInUse)
				}
				return nil
			}),
		},
	}
}

func expanding() contract.Scenario {
	const resizers = `PersistentVolumeClaim {.status.phase}:{.metadata.annotations.volume\.kubernetes\.io/storage-resizer}`
	// As after a restore, the claim asks for more from the start: a step cannot wait until it is bound.
	addGrowing := func(s contract.Space, name, source string) {
		s.Create("PersistentVolumeClaim/"+name, "{metadata: {annotations: {pv.kubernetes.io/bind-completed: 'yes'}}, "+
			objects.Claim("", "2Gi", "volumeName: $NS-"+name)+"}")
		uid := s.Read("PersistentVolumeClaim/"+name, "{.metadata.uid}")
		s.Create("PersistentVolume/$NS-"+name, objects.Volume("", "1Gi", fmt.Sprintf("claimRef: {namespace: $NS, name: %s, uid: %q}, %s", name, uid, source)))
	}
	return contract.Scenario{
		Controller: "persistentvolume-expander-controller",
		Needs:      []string{binder},
		Kinds:      []string{"PersistentVolumeClaim", "PersistentVolume"},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				addGrowing(s, "ebs", "awsElasticBlockStore: {volumeID: vol-$NS}")
				addGrowing(s, "nfs", objects.NFS)
			},
			Want: contract.Want{resizers: "Bound: Bound:ebs.csi.aws.com"},
		}, {
			Do:   func(s contract.Space) { addGrowing(s, "gce", "gcePersistentDisk: {pdName: $NS}") },
			Want: contract.Want{resizers: "Bound: Bound:ebs.csi.aws.com Bound:pd.csi.storage.gke.io"},
		}},
		Invariants: map[string]contract.Invariant{
			"only the resizer reports growth": contract.OnWrite(func(_ contract.State, _, claim *corev1.PersistentVolumeClaim) error {
				if claim != nil && claim.Status.Capacity.Storage().Value() > 1<<30 {
					return fmt.Errorf("the capacity is %s", claim.Status.Capacity.Storage())
				}
				return nil
			}),
		},
	}
}

func ephemeralVolumes() contract.Scenario {
	const claims = "PersistentVolumeClaim {.metadata.name}:{.metadata.labels.made}:{.metadata.ownerReferences[0].name}"
	addPod := func(s contract.Space, name string) {
		s.AddPod(name, "", "volumes: [{name: tmp, ephemeral: {volumeClaimTemplate: {metadata: {labels: {made: here}}, "+objects.Claim("", "1Gi", "")+"}}}]")
	}
	return contract.Scenario{
		Controller: "ephemeral-volume-controller",
		Needs:      []string{claimProtection},
		Kinds:      []string{"Pod", "PersistentVolumeClaim"},
		Steps: []contract.Step{{
			Do:   func(s contract.Space) { addPod(s, "a") },
			Want: contract.Want{claims: "a-tmp:here:a"},
		}, {
			Do: func(s contract.Space) {
				s.Create("PersistentVolumeClaim/b-tmp", objects.Claim("", "2Gi", ""))
				addPod(s, "b")
			},
			Want: contract.Want{claims: "a-tmp:here:a b-tmp::"},
		}, {
			Do:   func(s contract.Space) { s.Delete("PersistentVolumeClaim/b-tmp") },
			Want: contract.Want{claims: "a-tmp:here:a b-tmp:here:b"},
		}},
		Invariants: map[string]contract.Invariant{
			"no claim is adopted": contract.OnWrite(func(_ contract.State, old, claim *corev1.PersistentVolumeClaim) error {
				if old != nil && claim != nil && metav1.GetControllerOf(old) == nil && metav1.GetControllerOf(claim) != nil {
					return errors.New("this one is")
				}
				return nil
			}),
		},
	}
}
