package doctor

import (
	"context"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
)

// budgets finds those that will stop the drains of an upgrade, however healthy their pods are.
func (e *exam) budgets(ctx context.Context) ([]Finding, error) {
	list, err := e.PolicyV1().PodDisruptionBudgets(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	suspects := slices.DeleteFunc(kube.Pointers(list.Items), func(budget *policyv1.PodDisruptionBudget) bool {
		return budget.Status.DisruptionsAllowed > 0 && budget.Status.ObservedGeneration == budget.Generation
	})
	findings, err := kube.Each(ctx, suspects, e.budget)
	return slices.Concat(findings...), err
}

func (e *exam) budget(ctx context.Context, budget *policyv1.PodDisruptionBudget) ([]Finding, error) {
	const code = "budget-never-allows"
	name := cache.MetaObjectToName(budget)
	if kube.IsAgones(budget) {
		return []Finding{found(Note, "budget-deliberate", "budget %s never allows an eviction, on purpose: Agones protects running matches with it", name).
			fix("kubectl -n %s get gameservers", budget.Namespace)}, nil
	}
	switch x, _, err := e.Budget(ctx, budget); {
	case err != nil:
		return nil, err
	case x.Fault != nil:
		return []Finding{found(Warning, code, "budget %s can never allow an eviction: %v", name, x.Fault).fix("%s", kube.Loosen(budget, x))}, nil
	case x.Wanted > 0 && x.Status.ExpectedPods == 0:
		return []Finding{found(Warning, code, "budget %s can never allow an eviction: %s, and no owner asks for any pod", name, kube.Limit(budget)).fix("%s", kube.Loosen(budget, x))}, nil
	case x.NeverAllows():
		return []Finding{found(Warning, code, "budget %s can never allow an eviction: %s, and it has %s", name, kube.Limit(budget), text.Count(x.Wanted, "pod")).
			fix("%s", kube.Loosen(budget, x))}, nil
	}
	return nil, nil
}
