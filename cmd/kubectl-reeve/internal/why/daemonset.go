package why

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/daemonset"
)

func (q *inquiry) daemonSet(set *appsv1.DaemonSet) (Verdict, error) {
	own, podsErr := q.podsOf(set, set.Spec.Selector)
	history, historyErr := revisions.selectedBy(q, set.Namespace, set.Spec.Selector)
	all, nodesErr := nodes.in(q, "")
	if err := cmp.Or(podsErr, historyErr, nodesErr); err != nil {
		return Verdict{}, err
	}
	headline := because("NotRolledOut", "daemonset %s is not rolled out", nameOf(set)).of("daemonset", set)
	if history = controlledBy(history, set); set.Status.ObservedGeneration < set.Generation || len(history) == 0 {
		return headline.from(because(reasonStale, "its status does not describe its present spec").
			from(q.complaint(set, daemonSetController, "FailedCreate"))).stuck(), nil
	}
	newest := slices.MaxFunc(
		history,
		func(a, b *appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) },
	)
	e := daemonset.Explain(set, newest, all, q.compact(own), q.now())

	var causes []Cause
	if len(e.Create) > 0 {
		causes = append(
			causes,
			because("StepNotTaken", "the next step is to create a pod on %s", text.Few(e.Create)).about(e.Create...).
				from(q.complaint(set, daemonSetController, "FailedCreate")),
		)
	}
	if len(e.Delete) > 0 {
		causes = append(
			causes,
			because("StepNotTaken", "the next step is to delete pod %s", text.Few(e.Delete)).about(e.Delete...).
				from(q.complaint(set, daemonSetController, "FailedDelete")),
		)
	}
	causes = append(causes, q.daemons(set, e, own)...)
	causes = append(causes, exclusions(set, e, all)...)
	counts := fmt.Sprintf(
		": it wants %s, and has %d up to date and %d available",
		text.Count(e.Status.DesiredNumberScheduled, "pod"),
		e.Status.UpdatedNumberScheduled,
		e.Status.NumberAvailable,
	)
	headline.Message += counts
	return decide(because("RolledOut", "daemonset %s is rolled out%s", nameOf(set), counts), headline, causes), nil
}

// daemons says what the pods that exist hold up.
func (q *inquiry) daemons(set *appsv1.DaemonSet, e daemonset.Explanation, own []*corev1.Pod) []Cause {
	causes := q.ailments(own)
	switch rolls := set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType; {
	case len(causes) > 0 && len(e.Outdated) > 0 && rolls:
		causes = []Cause{because("BudgetUsed", "the rollout waits for the Nodes that have no available pod").from(causes...)}
	case len(causes) > 0:
	case len(e.Outdated) > 0 && !rolls:
		causes = append(causes, onDelete(set, e.Outdated))
	case e.Status.NumberAvailable < e.Status.NumberReady:
		causes = append(causes, minReady(set.Spec.MinReadySeconds))
	}
	if len(e.Misscheduled) > 0 {
		causes = append(
			causes,
			note(
				"Misscheduled",
				"these run on a Node that would get no new one: %s",
				text.Few(e.Misscheduled),
			).about(e.Misscheduled...),
		)
	}
	return causes
}

// exclusions are notes, unless they leave no Node at all.
func exclusions(set *appsv1.DaemonSet, e daemonset.Explanation, all []*corev1.Node) (causes []Cause) {
	for _, taint := range slices.Sorted(maps.Keys(e.Excluded)) {
		names := e.Excluded[taint]
		cause := because("Tainted", "the taint %s keeps it off %s", taint, text.Few(names)).
			try("kubectl taint node %s %s  # or give its pods a toleration", names[0], text.Word(taint+"-"))
		if taint == "" {
			cause = because("NotSelected", "its nodeSelector or affinity keeps it off %s", text.Few(names))
			if selector := set.Spec.Template.Spec.NodeSelector; len(selector) > 0 {
				cause.Message += ": it asks for " + labels.Set(selector).String()
			}
			for _, leaf := range unselected(set.Spec.Template.Spec.NodeSelector, all) {
				cause = cause.from(leaf.asMinor())
			}
		}
		if cause = cause.about(names...).
			asMinor(); e.Status.DesiredNumberScheduled > 0 ||
			taint == "" && len(e.Excluded) > 1 {
			cause = cause.asNote().try("")
		}
		causes = append(causes, cause)
	}
	return causes
}
