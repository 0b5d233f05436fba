package nodelifecycle

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/nodeinfo"
)

const (
	silentReason      = "NodeStatusUnknown"
	neverPostedReason = "NodeStatusNeverUpdated"
)

var (
	// kubeletConditions leaves out NetworkUnavailable, which is the network's to report.
	kubeletConditions = []corev1.NodeConditionType{corev1.NodeReady, corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure}

	readinessTaints = map[corev1.ConditionStatus]string{
		corev1.ConditionFalse:   corev1.TaintNodeNotReady,
		corev1.ConditionUnknown: corev1.TaintNodeUnreachable,
	}
	troubleTaints = []struct {
		condition corev1.NodeConditionType
		key       string
	}{
		{corev1.NodeMemoryPressure, corev1.TaintNodeMemoryPressure},
		{corev1.NodeDiskPressure, corev1.TaintNodeDiskPressure},
		{corev1.NodePIDPressure, corev1.TaintNodePIDPressure},
		{corev1.NodeNetworkUnavailable, corev1.TaintNodeNetworkUnavailable},
	}
	betaLabels = map[string]string{corev1.LabelOSStable: "beta.kubernetes.io/os", corev1.LabelArchStable: "beta.kubernetes.io/arch"}
)

// eviction is what the state of the zones allows a Node's NoExecute taint.
type eviction int

const (
	mayContinue eviction = iota // one that is there is kept in step, but none is added
	mayBegin
	mustStop
)

// isEvicting reports whether taint is one of this controller's two NoExecute taints.
func isEvicting(taint corev1.Taint) bool {
	return taint.Effect == corev1.TaintEffectNoExecute && (taint.Key == corev1.TaintNodeNotReady || taint.Key == corev1.TaintNodeUnreachable)
}

// silenced returns the Node with its kubelet's conditions Unknown.
func silenced(node *corev1.Node, now time.Time) *corev1.Node {
	node = node.DeepCopy()
	for _, conditionType := range kubeletConditions {
		switch condition := nodeinfo.Condition(node, conditionType); {
		case condition == nil:
			node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
				Type: conditionType, Status: corev1.ConditionUnknown, Reason: neverPostedReason, Message: "The kubelet has never reported this condition.",
				LastHeartbeatTime: node.CreationTimestamp, LastTransitionTime: metav1.NewTime(now),
			})
		case condition.Status != corev1.ConditionUnknown:
			condition.Status, condition.Reason, condition.Message = corev1.ConditionUnknown, silentReason, "The kubelet's heartbeats have stopped."
			condition.LastTransitionTime = metav1.NewTime(now)
		}
	}
	return node
}

// inStep returns the Node with the taints and labels that it should have, or nil if it has them.
func inStep(node *corev1.Node, allowed eviction, now time.Time) *corev1.Node {
	taints, labels := taintsFor(node, allowed, now), maps.Clone(node.Labels)
	for stable, beta := range betaLabels {
		if value, set := labels[stable]; set {
			labels[beta] = value
		}
	}
	if slices.Equal(taints, node.Spec.Taints) && maps.Equal(labels, node.Labels) {
		return nil
	}
	edited := *node
	edited.Spec.Taints, edited.Labels = taints, labels
	return &edited
}

// taintsFor leaves each taint that stays as it is, and where it is.
func taintsFor(node *corev1.Node, allowed eviction, now time.Time) []corev1.Taint {
	taints := slices.Clone(node.Spec.Taints)
	set := func(key string, effect corev1.TaintEffect, wanted bool) {
		taint := corev1.Taint{Key: key, Effect: effect, TimeAdded: &metav1.Time{Time: now}}
		switch i := slices.IndexFunc(taints, func(other corev1.Taint) bool { return other.MatchTaint(&taint) }); {
		case wanted && i < 0:
			taints = append(taints, taint)
		case !wanted && i >= 0:
			taints = slices.Delete(taints, i, i+1)
		}
	}

	set(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule, node.Spec.Unschedulable)
	for _, trouble := range troubleTaints {
		condition := nodeinfo.Condition(node, trouble.condition)
		set(trouble.key, corev1.TaintEffectNoSchedule, condition != nil && condition.Status == corev1.ConditionTrue)
	}
	ready := nodeinfo.Ready(node)
	evict := allowed == mayBegin || allowed == mayContinue && slices.ContainsFunc(taints, isEvicting)
	for status, key := range readinessTaints {
		set(key, corev1.TaintEffectNoSchedule, ready == status)
		// Without a Ready condition nothing says that an eviction is wrong.
		if ready != "" || allowed == mustStop {
			set(key, corev1.TaintEffectNoExecute, evict && ready == status)
		}
	}
	return taints
}
