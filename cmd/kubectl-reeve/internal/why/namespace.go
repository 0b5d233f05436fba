package why

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
)

func (q *inquiry) namespace(ns *corev1.Namespace) (Verdict, error) {
	if ns.DeletionTimestamp == nil {
		return because("Active", "namespace %s is not being deleted", ns.Name).fine(), nil
	}
	remainders, s, err := q.contents(ns.Name)
	if err != nil {
		return Verdict{}, err
	}
	var causes []Cause
	for _, group := range s.down {
		causes = append(causes, q.apiDown(group, "nobody can tell that it has nothing here"))
	}
	var untouched []string
	for _, r := range remainders {
		causes = append(causes, q.held(r)...)
		if count := len(where(r.objects, func(obj *metadata) bool { return obj.DeletionTimestamp == nil })); count > 0 {
			untouched = append(untouched, fmt.Sprintf("%s (%d)", r.kind.Resource.GroupResource(), count))
		}
	}
	if len(untouched) > 0 {
		causes = append(causes, q.undeleted(ns, untouched, remainders))
	}
	causes = slices.Concat(causes, unlisted(remainders), q.finalizers(FindKind("namespace"), ns))
	for _, finalizer := range ns.Spec.Finalizers {
		if finalizer != corev1.FinalizerKubernetes {
			causes = append(
				causes,
				because(
					"Finalizer",
					"it waits for finalizer %s, in its spec",
					finalizer,
				).titled("nothing removes finalizer %s", finalizer),
			)
		}
	}
	if len(causes) == 0 {
		causes = append(causes, because("Empty", "it is empty").from(q.blame(controllers.Namespace)))
	}
	return because(
			"Terminating",
			"namespace %s has been terminating for %s",
			ns.Name,
			text.Span(ns.DeletionTimestamp.Time, q.now()),
		).from(causes...).
			stuck(),
		nil
}

// undeleted says why some objects have not even been asked to go.
func (q *inquiry) undeleted(ns *corev1.Namespace, untouched []string, remainders []remainder) Cause {
	cause := because("NotDeleted", "nobody has deleted its %s", text.Few(untouched)).about(untouched...)
	for _, c := range ns.Status.Conditions {
		if c.Type == corev1.NamespaceDeletionContentFailure && c.Status == corev1.ConditionTrue {
			return cause.from(q.refusal(because("DeletionRefused", "%s", c.Message), ns, c.Message))
		}
	}
	if slices.ContainsFunc(remainders, func(r remainder) bool {
		return r.kind.Resource == pods.GroupVersionResource && len(r.objects) > 0 && r.objects[0].DeletionTimestamp != nil
	}) {
		return cause.from(note("PodsFirst", "they stay until the last pod has gone")).asNote()
	}
	return cause.from(q.blame(controllers.Namespace))
}
