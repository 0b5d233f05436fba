package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/deployment"
	"github.com/reeve-k8s/reeve/pkg/controller/replicaset"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

func (q *inquiry) deployment(d *appsv1.Deployment) (Verdict, error) {
	selected, err := replicaSets.selectedBy(q, d.Namespace, d.Spec.Selector)
	if err != nil {
		return Verdict{}, err
	}
	sets := controlledBy(selected, d)
	all, err := pods.selectedBy(q, d.Namespace, d.Spec.Selector)
	if err != nil {
		return Verdict{}, err
	}
	e := deployment.Explain(d, sets, q.compact(all), q.now())

	var causes []Cause
	switch {
	case e.Failure != "":
		causes = append(causes, q.refusal(because("ReplicaSetRefused", "%s", e.Failure), d, e.Failure))
	case e.NextStep != "":
		causes = append(
			causes,
			because("StepNotTaken", "the next step is to %s", e.NextStep).from(q.blame(controllers.Deployment)),
		)
	case d.Spec.Paused && !e.Complete:
		causes = append(
			causes,
			because("Paused", "its rollout is paused").asMinor().try("%s", command("rollout resume", "deployment", d)),
		)
	}
	for _, set := range sets {
		own := controlledBy(all, set)
		causes = append(
			causes,
			q.replicas("ReplicaSet", set, workloadcache.CompactReplicaSet(set), own, controllers.ReplicaSet)...)
		if !e.Complete { // a rollout may be waiting for these
			causes = append(
				causes,
				q.ailments(where(own, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }))...)
		}
	}
	counts := fmt.Sprintf(
		"it wants %s, and has %d up to date and %d available",
		text.Count(*d.Spec.Replicas, "pod"),
		e.Status.UpdatedReplicas,
		e.Status.AvailableReplicas,
	)
	switch {
	case e.Complete && len(causes) == 0:
		return because("RolledOut", "deployment %s is rolled out: %s", nameOf(d), counts).fine(), nil
	case len(causes) == 0 && d.Spec.MinReadySeconds > 0:
		causes = append(causes, minReady(d.Spec.MinReadySeconds))
	case len(causes) == 0:
		causes = append(
			causes,
			because(
				reasonStale,
				"its pods are ready, and their ReplicaSet does not say so",
			).from(q.blame(controllers.ReplicaSet)),
		)
	}
	headline := because("NotRolledOut", "deployment %s is not rolled out: %s", nameOf(d), counts)
	if e.TimedOut {
		headline = because("DeadlineExceeded", "deployment %s has passed its progress deadline: %s", nameOf(d), counts)
	}
	if serving := where(
		sets,
		func(set *appsv1.ReplicaSet) bool { return set.Status.AvailableReplicas > 0 },
	); !d.Spec.Paused && len(serving) == 1 &&
		e.Status.Replicas > e.Status.UpdatedReplicas && e.Status.UpdatedReplicas > 0 &&
		e.Status.AvailableReplicas <= e.Status.Replicas-e.Status.UpdatedReplicas {
		undo := command("rollout undo", "deployment", d) + "  # back to the template before"
		headline = headline.try("%s", editParentOr(undo, d, templateSource))
	}
	return headline.of("deployment", d).from(causes...).stuck(), nil
}

func minReady(seconds int32) Cause {
	return because(
		"MinReadySeconds",
		"a pod counts once it has been ready for %ds",
		seconds,
	).titled("ready pods wait for minReadySeconds").
		asMinor()
}

func (q *inquiry) replicaSet(set *appsv1.ReplicaSet) ([]Verdict, error) {
	if q.sweeping && workloadOf(set).kind == "deployment" && metav1.GetControllerOfNoCopy(set) != nil {
		return nil, nil // its Deployment speaks for it
	}
	return only(q.replicated("ReplicaSet", set, workloadcache.CompactReplicaSet(set), controllers.ReplicaSet))
}

func (q *inquiry) replicationController(rc *corev1.ReplicationController) (Verdict, error) {
	return q.replicated("ReplicationController", rc, workloadcache.CompactReplicationController(rc), replicationController)
}

func (q *inquiry) replicated(
	kind string,
	whole metav1.Object,
	set *workloadcache.ReplicaSet,
	controller string,
) (Verdict, error) {
	own, err := q.podsOf(whole, set.Spec.Selector)
	name := strings.ToLower(kind) + " " + nameOf(whole)
	return decide(
		because("Ready", "%s has %s", name, text.Count(set.Spec.Replicas, "ready pod")),
		because(
			"NotReady",
			"%s is not ready",
			name,
		).of(strings.ToLower(kind), whole),
		q.replicas(kind, whole, set, own, controller),
	), err
}

// replicas says what keeps one set from its size, and its pods from being ready.
func (q *inquiry) replicas(
	kind string,
	whole metav1.Object,
	set *workloadcache.ReplicaSet,
	own []*corev1.Pod,
	controller string,
) []Cause {
	active := where(own, isActive)
	causes := q.ailments(active)
	if replicaset.Shortfall(set, q.compact(own)) == 0 {
		return causes
	}
	size := because(
		"WrongSize",
		"%s %s wants %s and has %d",
		kind,
		set.Name,
		text.Count(set.Spec.Replicas, "pod"),
		len(active),
	)
	i := slices.IndexFunc(
		set.Status.Conditions,
		func(c appsv1.ReplicaSetCondition) bool { return c.Type == appsv1.ReplicaSetReplicaFailure },
	)
	if i < 0 {
		return append(causes, size.from(q.blame(controller)))
	}
	failure := set.Status.Conditions[i]
	if replicaset.IsBackOff(failure.Reason) {
		return append(causes, size.from(because("BackOff", "%s", failure.Message).from(q.lastFailure(own)...)))
	}
	return append(causes, size.from(q.refusal(because("PodRefused", "%s", failure.Message), whole, failure.Message)))
}

func isActive(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && !isFinished(pod) }

// lastFailure follows the newest pod that has failed, if one is left.
func (q *inquiry) lastFailure(own []*corev1.Pod) []Cause {
	failed := where(own, func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodFailed && pod.DeletionTimestamp == nil
	})
	if len(failed) == 0 {
		return nil
	}
	return []Cause{q.ailment(slices.MaxFunc(failed, byCreation))}
}

func byCreation[T metav1.Object](a, b T) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
}
