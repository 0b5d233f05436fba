package doctor

import (
	"context"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/disruption"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// budgets finds those that will stop the drains of an upgrade, however healthy their pods are.
func (e *exam) budgets(ctx context.Context) ([]Finding, error) {
	list, err := e.PolicyV1().PodDisruptionBudgets(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	suspects := slices.DeleteFunc(resource.Pointers(list.Items), func(budget *policyv1.PodDisruptionBudget) bool {
		isProbe := budget.Namespace == metav1.NamespaceSystem && budget.Name == stockpod.ProbeName
		return isProbe || budget.Status.DisruptionsAllowed > 0 && budget.Status.ObservedGeneration == budget.Generation
	})
	findings, err := kube.Each(ctx, suspects, e.budget)
	return slices.Concat(findings...), err
}

func (e *exam) budget(ctx context.Context, budget *policyv1.PodDisruptionBudget) ([]Finding, error) {
	name := cache.MetaObjectToName(budget)
	if kube.IsAgones(budget) {
		return []Finding{
			found(
				Note,
				"budget-deliberate",
				"budget %s never allows an eviction, on purpose: Agones protects running matches with it",
				name,
			).
				fix("kubectl -n %s get gameservers", budget.Namespace),
		}, nil
	}
	x, err := e.Budget(ctx, budget)
	if cause := deadlock(budget, x); cause != "" {
		return []Finding{
			found(
				Warning,
				"budget-never-allows",
				"budget %s can never allow an eviction: %s",
				name,
				cause,
			).fix("%s", kube.Loosen(budget, x)),
		}, err
	}
	return nil, err
}

// deadlock says why a budget can never allow an eviction, or "" if it can.
func deadlock(budget *policyv1.PodDisruptionBudget, x disruption.Explanation) string {
	switch {
	case x.Fault != nil:
		return x.Fault.Error()
	case !x.NeverAllows():
		return ""
	case x.Status.ExpectedPods == 0:
		return kube.Limit(budget) + ", and no owner asks for any pod"
	}
	return kube.Limit(budget) + ", and it has " + text.Count(x.Wanted, "pod")
}
