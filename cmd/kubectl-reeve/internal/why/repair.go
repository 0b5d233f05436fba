package why

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
	"github.com/reeve-k8s/reeve/pkg/controller/noderepair/admission"
	"github.com/reeve-k8s/reeve/pkg/controller/noderepair/records"
	"github.com/reeve-k8s/reeve/pkg/controller/noderepair/rules"
)

func (q *inquiry) nodeRepair(repair *v1alpha1.NodeRepair) ([]Verdict, error) {
	var verdicts []Verdict
	if repair.DeletionTimestamp != nil && records.StageOf(repair) == records.Finished {
		verdicts = append(verdicts, q.deletion(FindKind("noderepair"), repair).stuck())
	} else if q.sweeping && repair.Spec.NodeName != "" && records.StageOf(repair) == records.Finished {
		return nil, nil // if its Node is still there, that speaks for it
	}
	verdict, err := q.record(repair)
	return append(verdicts, verdict), err
}

// newestRecord returns nil if no Node of this name has had a repair.
func (q *inquiry) newestRecord(node string) (*v1alpha1.NodeRepair, error) {
	byNode, err := filed(
		q,
		repairs,
		"node",
		"",
		func(r *v1alpha1.NodeRepair) []string { return []string{r.Spec.NodeName} },
	)
	if len(byNode[node]) == 0 {
		return nil, err
	}
	return slices.MaxFunc(
		byNode[node],
		func(a, b *v1alpha1.NodeRepair) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) },
	), nil
}

// formerNode tells what became of a Node that is gone, if a record knows.
func (q *inquiry) formerNode(node string) ([]Verdict, error) {
	repair, err := q.newestRecord(node)
	if repair == nil {
		return nil, err
	}
	verdict, err := q.record(repair)
	return []Verdict{because("NodeGone", "node/%s no longer exists", node).fine(), verdict}, err
}

// repairsOf says nothing of a ready Node that no policy, record or request concerns.
func (q *inquiry) repairsOf(node *corev1.Node) ([]Verdict, error) {
	repair, err := q.newestRecord(node.Name)
	if err != nil {
		return nil, err
	}
	var verdicts []Verdict
	if repair != nil {
		verdict, err := q.record(repair)
		if verdicts = append(verdicts, verdict); err != nil || records.StageOf(repair) != records.Finished {
			return verdicts, err
		}
	}
	policies, err := repairPolicies.in(q, "")
	if err != nil {
		return verdicts, err
	}
	return append(q.prospect(node, admission.Explain(node, policies, q.now())), verdicts...), nil
}

// prospect says why a Node has no open record.
func (q *inquiry) prospect(node *corev1.Node, e admission.Explanation) []Verdict {
	ready := readyCondition(node).Status == corev1.ConditionTrue
	unrepaired := because("NotRepaired", "node/%s is not being repaired", node.Name)
	switch {
	case e.Policy == nil && rules.AsksForRepair(node):
		const key = v1alpha1.RepairNowAnnotation
		return []Verdict{unrepaired.from(because("NoPolicy", "it is annotated %s, and no NodeRepairPolicy selects it", key).
			try("%s %s-  # to withdraw the request; or else make a policy select it", command("annotate", "node", node), key),
		).stuck()}
	case e.Policy == nil && (ready || q.sweeping):
		return nil
	case e.Policy == nil:
		return []Verdict{unrepaired.from(because("NoPolicy", "it is not ready, and no NodeRepairPolicy selects it")).stuck()}
	case e.Trigger == nil && ready:
		return []Verdict{
			because("Healthy", "node/%s needs no repair: policy %s finds it healthy", node.Name, e.Policy.Name).fine(),
		}
	case e.Trigger == nil:
		return []Verdict{
			unrepaired.from(because("ConditionNotListed", "it is not ready, in a way that policy %s does not list in unhealthyConditions", e.Policy.Name)).
				stuck(),
		}
	}

	illness := note("Unhealthy", "it has had %s for %s", e.Trigger.Cause, text.Span(e.Trigger.Since.Time, q.now()))
	if e.Trigger.Type == v1alpha1.TriggerRepairNow {
		illness.Message = "it is annotated " + v1alpha1.RepairNowAnnotation
	}
	policyReady := meta.FindStatusCondition(e.Policy.Status.Conditions, v1alpha1.PolicyReady)
	var obstacle Cause
	switch {
	case e.Obstacle != "":
		obstacle = because("Exempt", "policy %s passes it over: %s", e.Policy.Name, e.Obstacle)
	case policyReady != nil && policyReady.Status == metav1.ConditionFalse:
		obstacle = because("PolicyNotReady", "policy %s is not ready: %s", e.Policy.Name, policyReady.Message)
	case q.now().Before(e.Trigger.Due.Time):
		obstacle = because(
			"NotDue",
			"policy %s waits another %s",
			e.Policy.Name,
			text.Span(q.now(), e.Trigger.Due.Time),
		).asMinor()
	default:
		obstacle = because(
			"NoRecord",
			"policy %s makes it due, and it has no record",
			e.Policy.Name,
		).from(q.blame(controllers.NodeRepair))
	}
	return []Verdict{unrepaired.from(illness, obstacle).stuck()}
}

// record tells the story of one repair.
func (q *inquiry) record(repair *v1alpha1.NodeRepair) (Verdict, error) {
	subject, status, trigger := "node/"+repair.Spec.NodeName, &repair.Status, repair.Spec.Trigger
	if repair.Spec.NodeName == "" {
		subject = "machine " + repair.Spec.Machine
	}
	cause := note("Trigger", "policy %s opened record %s %s ago, for %s", repair.Spec.Policy, repair.Name,
		text.Span(repair.CreationTimestamp.Time, q.now()), detail(trigger.Cause, trigger.Detail))
	stage := records.StageOf(repair)
	if stage == records.Finished {
		return q.postMortem(subject, repair, cause), nil
	}

	headline := because("Repairing", "%s is being repaired, and is in phase %s", subject, status.Phase)
	if stage == records.Pending {
		headline = because("NotRepaired", "%s is not being repaired", subject)
	}
	holds, err := q.holds(repair)
	verdict := Verdict{Stuck: records.IsHeld(repair), Cause: headline.from(cause).from(holds...)}
	// A record says what its controller last saw, so it is no news once that has stopped.
	if runner := q.blame(controllers.NodeRepair); runner.Reason == reasonAbsent || status.Phase == "" {
		verdict = verdict.from(runner).stuck()
	}
	return verdict, err
}

// holds says what an open record waits for, down to its policy's cause and its pods.
func (q *inquiry) holds(repair *v1alpha1.NodeRepair) ([]Cause, error) {
	status := &repair.Status
	if status.Message == "" {
		return nil, nil
	}
	hold := because(status.Reason, "%s", status.Message)
	policy, err := repairPolicies.get(q, "", repair.Spec.Policy)
	if policy != nil {
		if c := meta.FindStatusCondition(
			policy.Status.Conditions,
			v1alpha1.PolicyAdmitting,
		); c != nil && c.Reason == status.Reason &&
			!strings.Contains(status.Message, c.Message) {
			hold = hold.from(because(c.Reason, "%s", c.Message))
		}
	}
	for _, pod := range status.Drain.Pods {
		if name := pod.Namespace + "/" + pod.Name; pod.Outcome == v1alpha1.PodRemaining && pod.Refusal != "" {
			hold = hold.from(because("EvictionRefused", "pod %s stays: %s", name, pod.Refusal).about(name))
		}
	}
	return []Cause{hold}, err
}

func (q *inquiry) postMortem(subject string, repair *v1alpha1.NodeRepair, trigger Cause) Verdict {
	status := &repair.Status
	ago := text.Span(cmp.Or(status.FinishedAt, &repair.CreationTimestamp).Time, q.now())
	headline := because("Repaired", "%s was repaired %s ago", subject, ago)
	switch status.Phase {
	case v1alpha1.PhaseFailed:
		headline = because("RepairFailed", "the repair of %s failed %s ago", subject, ago)
	case v1alpha1.PhaseCancelled:
		headline = because("RepairCancelled", "the repair of %s was cancelled %s ago", subject, ago)
	}
	story := []Cause{trigger, because(status.Reason, "%s", status.Message)}
	if node := status.Replacement.NodeName; node != "" && !strings.Contains(status.Message, node) {
		story = append(story, note("Replacement", "its replacement is node/%s", node))
	}
	if budgets := status.Drain.OverriddenBudgets; len(budgets) > 0 {
		story = append(
			story,
			note("BudgetOverridden", "pods ended with the machine, in spite of budget %s", text.Few(budgets)).about(budgets...),
		)
	}
	return Verdict{
		Stuck: status.Phase == v1alpha1.PhaseFailed,
		Cause: headline.from(story...).try("kubectl get noderepair %s -o yaml", repair.Name),
	}
}
