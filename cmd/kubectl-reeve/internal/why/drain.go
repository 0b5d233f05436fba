package why

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/disruption"
	"github.com/reeve-k8s/reeve/pkg/controller/noderepair/workload"
)

// drain predicts kubectl drain --ignore-daemonsets.
func (q *inquiry) drain(node *corev1.Node) (Verdict, error) {
	all, err := q.podsOn(node.Name)
	if err != nil {
		return Verdict{}, err
	}
	leaving, inUse := where(all, workload.MustLeave), sets.New[string]()
	for _, pod := range leaving {
		inUse.Insert(pod.Namespace)
	}
	set, err := q.budgetsIn(sets.List(inUse))
	if err != nil {
		return Verdict{}, err
	}
	refusals, err := q.refusals(set, leaving)
	if err != nil {
		return Verdict{}, err
	}
	overdue := where(leaving, func(pod *corev1.Pod) bool { return isOverdue(pod, q.now()) })
	causes := slices.Concat(refusals, set.overlaps(leaving), q.ailments(overdue), drainObjections(node.Name, leaving))
	running := where(leaving, func(pod *corev1.Pod) bool { return !isOverdue(pod, q.now()) && !isFinished(pod) })
	if silence := q.silence(node); len(silence) > 0 && len(running) > 0 {
		causes = append(
			causes,
			because(
				"NoKubelet",
				"%s stay terminating, since only a kubelet confirms that a pod has stopped",
				podsAre(running, "would", "would"),
			).
				about(namesOf(running)...).
				from(silence...),
		)
	}
	return decide(because("CanDrain", "node/%s can drain: it has %s to evict", node.Name, text.Count(len(leaving), "pod")),
		because("CannotDrain", "node/%s cannot drain", node.Name), causes), nil
}

func (q *inquiry) podsOn(node string) ([]*corev1.Pod, error) {
	if pods.swept(q, "") {
		byNode, err := filed(q, pods, "node", "", func(pod *corev1.Pod) []string { return []string{pod.Spec.NodeName} })
		return byNode[node], err
	}
	onNode := pods
	onNode.fields = fields.OneTermEqualSelector("spec.nodeName", node).String()
	return onNode.in(q, "")
}

// mostFollowed is how many budgets are followed to their causes. Each costs the API server a pass over its namespace's pods.
const mostFollowed = 20

// refusals has one cause for each budget that stops some of the pods.
func (q *inquiry) refusals(budgets budgetSet, pods []*corev1.Pod) ([]Cause, error) {
	refused := map[*policyv1.PodDisruptionBudget][]*corev1.Pod{}
	for _, pod := range pods {
		if over := budgets.over(pod); len(over) == 1 && refuses(over[0], pod) {
			refused[over[0]] = append(refused[over[0]], pod)
		}
	}
	refusing := kube.ByName(slices.Collect(maps.Keys(refused)))
	followed := refusing
	if !q.sweeping {
		followed = refusing[:min(len(refusing), mostFollowed)]
	}
	type computed struct {
		disruption.Explanation
		covered []*corev1.Pod
	}
	results, err := kube.Each(
		q.ctx,
		followed,
		func(_ context.Context, budget *policyv1.PodDisruptionBudget) (c computed, err error) {
			c.Explanation, c.covered, err = q.computeBudget(budget)
			return c, err
		},
	)
	if err != nil {
		return nil, err
	}
	causes := make([]Cause, len(refusing))
	for i, budget := range refusing {
		cause := because(
			"BudgetRefuses",
			"allows no eviction",
		).try("kubectl reeve why pdb/%s -n %s", text.Word(budget.Name), budget.Namespace)
		if i < len(results) {
			cause = q.shortage(budget, results[i].Explanation, results[i].covered)
		}
		cause = cause.about(namesOf(refused[budget])...).titled("budget %s %s", nameOf(budget), cause.Message)
		cause.Message = fmt.Sprintf(
			"%s under budget %s, which %s",
			podsAre(refused[budget], "is", "are"),
			nameOf(budget),
			cause.Message,
		)
		causes[i] = cause
	}
	return causes, nil
}

// drainObjections are kubectl's own. The API server would evict these pods.
func drainObjections(node string, pods []*corev1.Pod) []Cause {
	var causes []Cause
	if bare := where(pods, func(pod *corev1.Pod) bool { return metav1.GetControllerOfNoCopy(pod) == nil }); len(bare) > 0 {
		causes = append(causes, because("BarePod", "%s no controller, and would not come back", podsAre(bare, "has", "have")).
			about(namesOf(bare)...).try("kubectl drain %s --ignore-daemonsets --force", node))
	}
	if local := where(pods, hasEmptyDir); len(local) > 0 {
		causes = append(
			causes,
			because("LocalStorage", "%s local storage (emptyDir), which would be lost", podsAre(local, "has", "have")).
				about(namesOf(local)...).try("kubectl drain %s --ignore-daemonsets --delete-emptydir-data", node),
		)
	}
	return causes
}

func hasEmptyDir(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.EmptyDir != nil })
}
