package why

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/disruption"
)

func (q *inquiry) budget(ctx context.Context, key cache.ObjectName) ([]Verdict, error) {
	budget, err := q.PolicyV1().PodDisruptionBudgets(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	e, pods, err := q.Budget(ctx, budget)
	if err != nil {
		return nil, err
	}
	verdicts := []Verdict{because("Allows", "budget %s allows %s: it %s", key, text.Count(budget.Status.DisruptionsAllowed, "eviction"), needs(budget.Status)).fine()}
	if !grants(budget) {
		shortage := q.shortage(budget, e, pods)
		shortage.Message = fmt.Sprintf("budget %s allows no eviction: it %s", key, shortage.Message)
		verdicts[0] = shortage.stuck()
	} else if !e.Current {
		verdicts[0].Cause = verdicts[0].from(because("StatusStale", "that is out of date").from(q.blame(controllers.Disruption)))
	}

	all, err := q.budgetsIn(ctx, []string{key.Namespace})
	if err != nil {
		return nil, err
	}
	for _, overlap := range all.overlaps(pods) {
		verdicts = append(verdicts, overlap.stuck())
	}
	return verdicts, nil
}

func needs(status policyv1.PodDisruptionBudgetStatus) string {
	return fmt.Sprintf("needs %s and has %d", text.Count(status.DesiredHealthy, "healthy pod"), status.CurrentHealthy)
}

// shortage says why a budget grants nothing. Its message goes on from "it" or "which".
func (q *inquiry) shortage(budget *policyv1.PodDisruptionBudget, e disruption.Explanation, pods []*corev1.Pod) Cause {
	switch {
	case e.Fault != nil:
		return because("BudgetUncomputable", "cannot be computed").from(because("BadOwner", "%v", e.Fault).try("%s", kube.Loosen(budget, e)))
	case len(pods) == 0:
		return because("BudgetEmpty", "selects no pod")
	case kube.IsAgones(budget):
		return because("BudgetDeliberate", "is how Agones protects running matches, and lets each go when its match ends")
	case e.Status.DisruptionsAllowed > 0:
		return because("StatusStale", "should allow %s, but its status is out of date", text.Count(e.Status.DisruptionsAllowed, "eviction")).
			from(q.blame(controllers.Disruption))
	case e.Status.ExpectedPods == 0 && e.Wanted > 0:
		return because("BudgetNeverAllows", "expects no pods: %s, and no owner asks for any", kube.Limit(budget)).try("%s", kube.Loosen(budget, e))
	}

	cause := because("BudgetExhausted", "%s", needs(e.Status))
	for _, pod := range pods {
		switch {
		case !slices.Contains(e.Unhealthy, pod.Name):
		case isServing(pod):
			cause = cause.from(because("EvictionGranted", "pod %s was granted an eviction, and is about to go", nameOf(pod)).about(nameOf(pod)))
		default:
			cause = cause.from(ailment(pod, q.now()))
		}
	}
	if int(e.Wanted) > len(pods) {
		cause = cause.from(missingPods(e.Wanted, pods))
	}
	if e.NeverAllows() {
		cause = cause.from(because("BudgetNeverAllows", "it would allow none even with every pod healthy: %s, of %s", kube.Limit(budget), text.Count(e.Wanted, "pod")).
			try("%s", kube.Loosen(budget, e)))
	}
	return cause
}

func missingPods(wanted int32, pods []*corev1.Pod) Cause {
	cause := because("PodsMissing", "the pods' owners ask for %d, and the budget finds only %d", wanted, len(pods))
	for _, pod := range pods {
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
			return cause.try("kubectl -n %s describe %s %s", pod.Namespace, text.Word(owner.Kind), text.Word(owner.Name))
		}
	}
	return cause
}
