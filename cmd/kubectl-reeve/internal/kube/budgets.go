package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/disruption"
)

// Budget computes a budget as the disruption controller would, and returns its pods too.
func (c *Cluster) Budget(ctx context.Context, budget *policyv1.PodDisruptionBudget) (disruption.Explanation, []*corev1.Pod, error) {
	if _, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err != nil {
		return disruption.Explanation{Fault: fmt.Errorf("spec.selector: %w", err)}, nil, nil
	}
	pods, err := c.Pods(ctx, budget.Namespace, budget.Spec.Selector)
	if err != nil {
		return disruption.Explanation{}, nil, err
	}
	explanation, err := disruption.Explain(ctx, c.budgets, budget, Compact(pods))
	return explanation, pods, err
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
	// A whole number in minAvailable is the one form that needs no owners.
	if least := budget.Spec.MinAvailable; e.Fault != nil || e.Status.ExpectedPods == 0 || least != nil && least.Type == intstr.Int {
		patch = fmt.Sprintf(`{"minAvailable":%d,"maxUnavailable":null}`, max(0, e.Wanted-1))
	}
	return fmt.Sprintf(`kubectl -n %s patch pdb %s --type=merge -p '{"spec":%s}'`, budget.Namespace, text.Word(budget.Name), patch)
}
