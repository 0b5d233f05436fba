package noderepair

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/nodeinfo"
)

// Each mark holds the record's name, in the same write, so that only Reeve's own are ever removed.
const (
	repairTaint          = "reeve.dev/repair"
	cordonedByAnnotation = "reeve.dev/cordoned-by"
	keptByAnnotation     = "reeve.dev/scale-down-disabled-by"

	scaleDownDisabledAnnotation = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
)

// marks are what a step puts on a Node. Those that it does not name stay as they are.
type marks struct {
	taint, cordon, fence bool
	// keep stops cluster-autoscaler from removing a replacement that is still empty.
	keep bool
	// release removes them all.
	release bool
}

// on returns the Node with the marks of the named record, or nil if it is so already.
func (m marks) on(node *corev1.Node, record string, now time.Time) *corev1.Node {
	if node == nil {
		return nil
	}
	if m.release {
		return unmarked(node, record)
	}
	m.taint = m.taint && nodeinfo.Taint(node, repairTaint) == nil
	m.fence = m.fence && nodeinfo.Taint(node, corev1.TaintNodeOutOfService) == nil
	m.cordon = m.cordon && !node.Spec.Unschedulable
	m.keep = m.keep && !metav1.HasAnnotation(node.ObjectMeta, scaleDownDisabledAnnotation)
	if m == (marks{}) {
		return nil
	}
	node = node.DeepCopy()
	if m.taint {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: repairTaint, Value: record, Effect: corev1.TaintEffectNoSchedule})
	}
	if m.fence {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeOutOfService, Value: record, Effect: corev1.TaintEffectNoExecute, TimeAdded: at(now)})
	}
	if m.cordon {
		node.Spec.Unschedulable = true
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, cordonedByAnnotation, record)
	}
	if m.keep {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, scaleDownDisabledAnnotation, "true")
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, keptByAnnotation, record)
	}
	return node
}

func unmarked(node *corev1.Node, record string) *corev1.Node {
	ours := func(taint corev1.Taint) bool {
		return taint.Value == record && (taint.Key == repairTaint || taint.Key == corev1.TaintNodeOutOfService)
	}
	cordoned, kept := node.Annotations[cordonedByAnnotation] == record, node.Annotations[keptByAnnotation] == record
	if !cordoned && !kept && !slices.ContainsFunc(node.Spec.Taints, ours) {
		return nil
	}
	node = node.DeepCopy()
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, ours)
	if cordoned {
		node.Spec.Unschedulable = false
		delete(node.Annotations, cordonedByAnnotation)
	}
	if kept {
		delete(node.Annotations, keptByAnnotation)
		delete(node.Annotations, scaleDownDisabledAnnotation)
	}
	return node
}
