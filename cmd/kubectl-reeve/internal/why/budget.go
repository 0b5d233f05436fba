package why

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/disruption"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

func (q *inquiry) budget(budget *policyv1.PodDisruptionBudget) ([]Verdict, error) {
	e, covered, err := q.computeBudget(budget)
	if err != nil {
		return nil, err
	}
	key := nameOf(budget)
	verdicts := []Verdict{
		because(
			"Allows",
			"budget %s allows %s: it %s",
			key,
			text.Count(budget.Status.DisruptionsAllowed, "eviction"),
			needs(budget.Status),
		).fine(),
	}
	if !grants(budget) {
		shortage := q.shortage(budget, e, covered)
		shortage.Message = fmt.Sprintf("budget %s allows no eviction: it %s", key, shortage.Message)
		// A budget that does its job holds nothing up until a Node is drained, and that Node then says so.
		verdicts[0] = Verdict{
			Stuck: !q.sweeping || shortage.Reason == "BudgetUncomputable" || shortage.Reason == reasonStale,
			Cause: shortage,
		}
	} else if !e.Current {
		verdicts[0] = verdicts[0].from(because(reasonStale, "that is out of date").from(q.blame(controllers.Disruption))).
			fine()
	}
	if q.sweeping {
		return verdicts, nil
	}

	all, err := q.budgetsIn([]string{budget.Namespace})
	for _, overlap := range all.overlaps(covered) {
		verdicts = append(verdicts, overlap.stuck())
	}
	return verdicts, err
}

const reasonStale = "StatusStale"

// computeBudget only reads, so it may run for several budgets at once.
func (q *inquiry) computeBudget(
	budget *policyv1.PodDisruptionBudget,
) (e disruption.Explanation, covered []*corev1.Pod, err error) {
	owners := disruption.Owners{
		ReplicationController: getter(q, replicationControllers), ReplicaSet: getter(q, replicaSets),
		Deployment: getter(q, deployments), StatefulSet: getter(q, statefulSets),
	}
	e, err = q.BudgetFrom(q.ctx, budget, owners, func(selector labels.Selector) (_ []*podcache.Pod, err error) {
		covered, err = pods.matching(q, budget.Namespace, selector)
		return q.compact(covered), err
	})
	return e, covered, err
}

func getter[T metav1.Object](q *inquiry, a api[T]) func(cache.ObjectName) (T, error) {
	return func(key cache.ObjectName) (T, error) { return a.get(q, key.Namespace, key.Name) }
}

func needs(status policyv1.PodDisruptionBudgetStatus) string {
	return fmt.Sprintf("needs %s and has %d", text.Count(status.DesiredHealthy, "healthy pod"), status.CurrentHealthy)
}

// shortage says why a budget grants nothing. Its message goes on from "it" or "which".
func (q *inquiry) shortage(budget *policyv1.PodDisruptionBudget, e disruption.Explanation, pods []*corev1.Pod) Cause {
	switch {
	case e.Fault != nil:
		return because(
			"BudgetUncomputable",
			"cannot be computed",
		).of("budget", budget).
			from(because("BadOwner", "%v", e.Fault).try("%s", kube.Loosen(budget, e)))
	case len(pods) == 0:
		return because("BudgetEmpty", "selects no pod")
	case kube.IsAgones(budget):
		return because("BudgetDeliberate", "is how Agones protects running matches, and lets each go when its match ends")
	case e.Status.DisruptionsAllowed > 0:
		return because(
			reasonStale,
			"should allow %s, but its status is out of date",
			text.Count(e.Status.DisruptionsAllowed, "eviction"),
		).
			from(q.blame(controllers.Disruption))
	case e.Status.ExpectedPods == 0 && e.Wanted > 0:
		return because(
			"BudgetNeverAllows",
			"expects no pods: %s, and no owner asks for any",
			kube.Limit(budget),
		).try("%s", kube.Loosen(budget, e))
	}

	cause := because("BudgetExhausted", "%s", needs(e.Status)).of("budget", budget)
	for _, pod := range pods {
		switch {
		case !slices.Contains(e.Unhealthy, pod.Name):
		case isServing(pod):
			cause = cause.from(
				because("EvictionGranted", "pod %s was granted an eviction, and is about to go", nameOf(pod)).about(nameOf(pod)),
			)
		default:
			cause = cause.from(q.ailment(pod))
		}
	}
	if int(e.Wanted) > len(pods) {
		cause = cause.from(missingPods(e.Wanted, pods))
	}
	if !e.NeverAllows() {
		return cause
	}
	never := because(
		"BudgetNeverAllows",
		"it would allow none even with every pod healthy: %s, of %s",
		kube.Limit(budget),
		text.Count(e.Wanted, "pod"),
	)
	if e.Wanted > 1 {
		return cause.from(never.try("%s", kube.Loosen(budget, e)))
	}
	return cause.from(never.from(q.singleton(budget, e, pods[0])...))
}

// singleton has the two ways out for a budget over one pod.
func (q *inquiry) singleton(
	budget *policyv1.PodDisruptionBudget,
	e disruption.Explanation,
	pod *corev1.Pod,
) (ways []Cause) {
	if w := workloadOf(pod); w.scales() {
		fix := q.change(w, "scale", "--replicas=2")
		if !ptr.Equal(budget.Spec.MinAvailable, new(intstr.FromInt32(1))) { // any other limit would refuse one of two as well
			fix += " && " + command(
				"patch",
				"pdb",
				budget,
			) + ` --type=merge -p '{"spec":{"minAvailable":1,"maxUnavailable":null}}'`
		}
		ways = append(
			ways,
			note(
				"SecondReplica",
				"a second replica would keep it serving, at the cost of another pod, if it can run twice",
			).try("%s", fix),
		)
	}
	return append(
		ways,
		note("PermitOutage", "a budget that lets the pod go costs an outage at each drain, until its successor is ready").
			try("%s", kube.Loosen(budget, e)),
	)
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
