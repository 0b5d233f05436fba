package nodes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/test/internal/differential"
)

// silentLabel marks a Node whose heartbeats the test has stopped.
const silentLabel = "test.reeve.dev/silent"

func silent(node *corev1.Node) { node.Labels[silentLabel] = "true" }

// observeSettled waits for all that cannot be undone. Otherwise two sides that
// have yet to act would agree, and the next round would overtake one of them.
func observeSettled(ctx context.Context, side differential.Side) (state, error) {
	now, err := site(side).snapshot(ctx)
	if err != nil {
		return nil, err
	}
	for _, node := range now.nodes {
		if err := checkNodeSettled(&node); err != nil {
			return nil, err
		}
		for _, pod := range now.pods {
			if pod.Spec.NodeName == node.Name && !podSettled(&pod, &node) {
				return nil, fmt.Errorf("pod %s is still %q on %q", pod.Name, podFacts(&pod), nodeFacts(&node))
			}
		}
	}
	return now.state(), nil
}

func checkNodeSettled(node *corev1.Node) error {
	facts := nodeFacts(node)
	has := func(fact string) bool { return slices.Contains(facts, fact) }
	if has("Ready=False") != has("not-ready:NoExecute") || has("Ready=Unknown") != has("unreachable:NoExecute") ||
		has("Ready=False") != has("not-ready:NoSchedule") || has("Ready=Unknown") != has("unreachable:NoSchedule") ||
		node.Labels[silentLabel] != "" && !has("Ready=Unknown") {
		return fmt.Errorf("node %s is still %q", node.Name, facts)
	}
	return nil
}

// podSettled relies on all of a pod's tolerations having the same seconds.
func podSettled(pod *corev1.Pod, node *corev1.Node) bool {
	if slices.Contains(podFacts(pod), "Ready=True") && (node.Labels[silentLabel] != "" || strings.HasPrefix(pod.Name, "arrival")) {
		return false
	}
	for _, taint := range node.Spec.Taints {
		spared := slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
			return t.ToleratesTaint(klog.Logger{}, &taint, false) && (t.TolerationSeconds == nil || *t.TolerationSeconds > 60)
		})
		if taint.Effect == corev1.TaintEffectNoExecute && !spared && pod.DeletionTimestamp == nil {
			return false
		}
	}
	return true
}
