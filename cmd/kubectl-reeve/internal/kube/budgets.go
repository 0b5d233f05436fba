package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/disruption"
)

// Budget computes a budget as the disruption controller would, and returns its pods too.
func (c *Cluster) Budget(ctx context.Context, budget *policyv1.PodDisruptionBudget) (disruption.Explanation, []*corev1.Pod, error) {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return disruption.Explanation{Fault: fmt.Errorf("spec.selector: %w", err)}, nil, nil
	}
	pods, err := c.Pods(ctx, budget.Namespace, budget.Spec.Selector)
	if err != nil {
		return disruption.Explanation{}, nil, err
	}
	explanation, err := disruption.Explain(ctx, c.budgets, budget, Compact(pods))
	// A whole number can guard some of an owner's pods, such as a database's primary. No more of those are to come.
	if err == nil && countsPods(budget) && int(explanation.Wanted) > len(pods) && !c.selectsNewPods(ctx, selector, pods[0]) {
		explanation.Wanted = int32(len(pods)) //nolint:gosec // no cluster has 2^31 pods
	}
	return explanation, pods, err
}

// countsPods reports whether a budget has the one form that needs no owners.
func countsPods(budget *policyv1.PodDisruptionBudget) bool {
	return budget.Spec.MinAvailable != nil && budget.Spec.MinAvailable.Type == intstr.Int
}

// selectsNewPods reports whether the pods that a pod's owner makes are born matching. If that cannot be told, it says yes.
func (c *Cluster) selectsNewPods(ctx context.Context, selector labels.Selector, pod *corev1.Pod) bool {
	switch owner := ptr.Deref(metav1.GetControllerOf(pod), metav1.OwnerReference{}); owner.Kind {
	case "ReplicaSet":
		set, err := c.AppsV1().ReplicaSets(pod.Namespace).Get(ctx, owner.Name, metav1.GetOptions{})
		return err != nil || selector.Matches(labels.Set(set.Spec.Template.Labels))
	case "StatefulSet":
		set, err := c.AppsV1().StatefulSets(pod.Namespace).Get(ctx, owner.Name, metav1.GetOptions{})
		return err != nil || selector.Matches(labels.Set(set.Spec.Template.Labels))
	}
	return true
}

// IsAgones recognises the budget with which Agones protects running matches.
func IsAgones(budget *policyv1.PodDisruptionBudget) bool {
	return budget.Spec.Selector != nil && budget.Spec.Selector.MatchLabels["agones.dev/safe-to-evict"] == "false"
}

// Limit returns the field that sets a budget's size.
func Limit(budget *policyv1.PodDisruptionBudget) string {
	switch spec := budget.Spec; {
	case spec.MaxUnavailable != nil:
		return "maxUnavailable is " + spec.MaxUnavailable.String()
	case spec.MinAvailable != nil:
		return "minAvailable is " + spec.MinAvailable.String()
	}
	return "it sets neither minAvailable nor maxUnavailable"
}

// Loosen returns a command after which a budget lets one pod be away.
func Loosen(budget *policyv1.PodDisruptionBudget, e disruption.Explanation) string {
	patch := `{"minAvailable":null,"maxUnavailable":1}`
	if e.Fault != nil || e.Status.ExpectedPods == 0 || countsPods(budget) {
		patch = fmt.Sprintf(`{"minAvailable":%d,"maxUnavailable":null}`, max(0, e.Wanted-1))
	}
	return fmt.Sprintf(`kubectl -n %s patch pdb %s --type=merge -p '{"spec":%s}'`, budget.Namespace, text.Word(budget.Name), patch)
}
