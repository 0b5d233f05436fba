// Package nodeinfo answers the questions that several controllers ask of a Node.
package nodeinfo

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// Condition returns the Node's condition of this type, or nil.
func Condition(node *corev1.Node, conditionType corev1.NodeConditionType) *corev1.NodeCondition {
	for i := range node.Status.Conditions {
		if node.Status.Conditions[i].Type == conditionType {
			return &node.Status.Conditions[i]
		}
	}
	return nil
}

// Ready returns the status of the Ready condition, which is empty if there is none.
func Ready(node *corev1.Node) corev1.ConditionStatus {
	if ready := Condition(node, corev1.NodeReady); ready != nil {
		return ready.Status
	}
	return ""
}

// Taint returns the Node's first taint with this key, whatever its effect, or nil.
func Taint(node *corev1.Node, key string) *corev1.Taint {
	for i := range node.Spec.Taints {
		if node.Spec.Taints[i].Key == key {
			return &node.Spec.Taints[i]
		}
	}
	return nil
}

// About returns what a recorder needs to know of a Node.
func About(node *corev1.Node) *corev1.ObjectReference {
	return notice.About(corev1.SchemeGroupVersion.WithKind("Node"), node)
}

// IndexPods files each pod under the name of its Node.
func IndexPods(pods podcache.Informer) (*index.ByKeys[*podcache.Pod], error) {
	return index.NewByKeys(pods, "reeve.dev/node", func(pod *podcache.Pod) []string { return []string{pod.NodeName} })
}
