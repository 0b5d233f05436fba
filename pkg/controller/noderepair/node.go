package noderepair

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
	"github.com/reeve-k8s/reeve/pkg/internal/nodeinfo"
)

const autoscalerDeletionTaint = "ToBeDeletedByClusterAutoscaler"

// readiness returns the Ready condition, which is Unknown until a kubelet has posted it.
func readiness(node *corev1.Node) *corev1.NodeCondition {
	if ready := nodeinfo.Condition(node, corev1.NodeReady); ready != nil {
		return ready
	}
	return &corev1.NodeCondition{Status: corev1.ConditionUnknown, LastTransitionTime: node.CreationTimestamp}
}

func kubeletAlive(node *corev1.Node) bool { return readiness(node).Status != corev1.ConditionUnknown }

func isControlPlane(node *corev1.Node) bool {
	_, controlPlane := node.Labels["node-role.kubernetes.io/control-plane"]
	_, master := node.Labels["node-role.kubernetes.io/master"]
	return controlPlane || master
}

// answer is the value of an annotation that says yes or no.
type answer int

const (
	unset answer = iota
	yes
	no
	unclear
)

func annotated(annotations map[string]string, key string) answer {
	value, found := annotations[key]
	if !found {
		return unset
	}
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "true", "yes":
		return yes
	case "false", "no":
		return no
	}
	return unclear
}

func wantsRepairNow(node *corev1.Node) bool {
	return annotated(node.Annotations, v1alpha1.RepairNowAnnotation) == yes
}

// asksForRepair includes a request that is unclear, so that its record can say so.
func asksForRepair(node *corev1.Node) bool {
	said := annotated(node.Annotations, v1alpha1.RepairNowAnnotation)
	return said == yes || said == unclear
}

var skipHold = hold{reasonSkipped, "the Node is annotated " + v1alpha1.SkipRepairAnnotation}

// veto honours a skip annotation that is unclear too.
func veto(node *corev1.Node) hold {
	if said := annotated(node.Annotations, v1alpha1.SkipRepairAnnotation); said == yes || said == unclear {
		return skipHold
	}
	return hold{}
}

// exemption says why a Node gets no repair.
func exemption(node *corev1.Node) hold {
	switch {
	case node.DeletionTimestamp != nil:
		return hold{reasonSkipped, "the Node is being deleted"}
	case nodeinfo.Taint(node, autoscalerDeletionTaint) != nil:
		return hold{reasonSkipped, "cluster-autoscaler is removing the Node"}
	}
	return veto(node)
}

// goesBy reports whether the Node has one of a machine's names or addresses.
func goesBy(node *corev1.Node, aliases []string) bool {
	host, _, _ := strings.Cut(node.Name, ".")
	return slices.Contains(aliases, node.Name) || slices.Contains(aliases, host) ||
		slices.ContainsFunc(node.Status.Addresses, func(address corev1.NodeAddress) bool { return slices.Contains(aliases, address.Address) })
}

// sameForRepair reports whether two versions of a Node agree in all that a rule
// reads. A heartbeat changes none of it.
func sameForRepair(a, b *corev1.Node) bool {
	return a.UID == b.UID && a.Spec.ProviderID == b.Spec.ProviderID && maps.Equal(a.Labels, b.Labels) && exemption(a) == exemption(b) &&
		annotated(a.Annotations, v1alpha1.RepairNowAnnotation) == annotated(b.Annotations, v1alpha1.RepairNowAnnotation) &&
		slices.EqualFunc(a.Status.Conditions, b.Status.Conditions, func(a, b corev1.NodeCondition) bool {
			return a.Type == b.Type && a.Status == b.Status && a.Reason == b.Reason && a.LastTransitionTime.Equal(&b.LastTransitionTime)
		})
}
