package why

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/staging/index"
)

// The functions of this file predict the API server's Eviction API, whose rules
// are no controller's. Asking it with a dry run would need the right to evict.

// ignoresBudgets reports whether a pod is evicted whatever covers it.
func ignoresBudgets(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil ||
		slices.Contains([]corev1.PodPhase{corev1.PodPending, corev1.PodSucceeded, corev1.PodFailed}, pod.Status.Phase)
}

// grants reports whether a budget has an eviction to give.
func grants(budget *policyv1.PodDisruptionBudget) bool {
	return budget.Status.ObservedGeneration >= budget.Generation && budget.Status.DisruptionsAllowed > 0
}

// refuses reports whether the one budget over a pod stops its eviction.
func refuses(budget *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	status := budget.Status
	sparesUnready := ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, policyv1.IfHealthyBudget) == policyv1.AlwaysAllow ||
		status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy
	return !ignoresBudgets(pod) && !grants(budget) && (isReady(pod) || !sparesUnready)
}

// budgetSet finds the budgets over a pod.
type budgetSet struct {
	selectors *index.Selectors
	byName    map[cache.ObjectName]*policyv1.PodDisruptionBudget
}

func (q *inquiry) budgetsIn(namespaces []string) (budgetSet, error) {
	set := budgetSet{selectors: index.NewSelectors(), byName: map[cache.ObjectName]*policyv1.PodDisruptionBudget{}}
	lists, err := kube.Each(
		q.ctx,
		namespaces,
		func(_ context.Context, namespace string) ([]*policyv1.PodDisruptionBudget, error) {
			return budgets.in(q, namespace)
		},
	)
	if err != nil {
		return set, err
	}
	for _, list := range lists {
		for _, budget := range list {
			key := cache.MetaObjectToName(budget)
			set.byName[key] = budget
			_, _ = set.selectors.Set(key, budget.Spec.Selector) // one that does not compile covers nothing
		}
	}
	return set, nil
}

func (s budgetSet) over(pod *corev1.Pod) []*policyv1.PodDisruptionBudget {
	var budgets []*policyv1.PodDisruptionBudget
	for _, key := range s.selectors.Matching(pod.Namespace, pod.Labels) {
		budgets = append(budgets, s.byName[key])
	}
	return kube.ByName(budgets)
}

// overlaps has one cause for each combination of budgets that share some of the pods.
func (s budgetSet) overlaps(pods []*corev1.Pod) []Cause {
	shared := map[string][]*corev1.Pod{}
	for _, pod := range pods {
		if budgets := s.over(pod); len(budgets) > 1 && !ignoresBudgets(pod) {
			key := strings.Join(namesOf(budgets), " ")
			shared[key] = append(shared[key], pod)
		}
	}
	var causes []Cause
	for _, key := range slices.Sorted(maps.Keys(shared)) {
		pods := shared[key]
		causes = append(
			causes,
			because(
				"BudgetsOverlap",
				"%s under budgets %s, and the API server evicts no pod that has more than one",
				podsAre(
					pods,
					"is",
					"are",
				),
				text.Few(namesOf(s.over(pods[0]))),
			).about(namesOf(pods)...).try("kubectl -n %s get pdb", pods[0].Namespace),
		)
	}
	return causes
}
