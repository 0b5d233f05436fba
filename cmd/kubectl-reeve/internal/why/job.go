package why

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/job"
	"github.com/reeve-k8s/reeve/pkg/controller/podgroupprotection"
	"github.com/reeve-k8s/reeve/pkg/controller/ttlafterfinished"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

func (q *inquiry) job(j *batchv1.Job) ([]Verdict, error) {
	compact := workloadcache.CompactJob(j)
	var verdicts []Verdict
	// A CronJob speaks for its last run, and the others are history.
	if ref := metav1.GetControllerOfNoCopy(
		j,
	); !q.sweeping || compact.Finished() == nil || ref == nil ||
		ref.Kind != "CronJob" {
		verdict, err := q.run(j)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, verdict)
	}
	switch expiry, overdue := ttlafterfinished.Expiry(compact, q.now()); {
	case overdue:
		verdicts = append(
			verdicts,
			because("Expired", "job %s should have been deleted %s ago", nameOf(j), text.Span(expiry, q.now())).
				from(q.blame(ttlAfterFinishedController)).stuck(),
		)
	case !expiry.IsZero():
		verdicts = append(verdicts, note("Expires", "it is deleted in %s", text.Span(q.now(), expiry)).fine())
	}
	return verdicts, nil
}

func (q *inquiry) run(j *batchv1.Job) (Verdict, error) {
	final := workloadcache.CompactJob(j).Finished()
	if final != nil && final.Type == batchv1.JobComplete {
		return because("Complete", "job %s is complete", nameOf(j)).fine(), nil
	}
	own, err := q.podsOf(j, j.Spec.Selector)
	if err != nil {
		return Verdict{}, err
	} else if final != nil {
		return because(
				"Failed",
				"job %s has failed (%s)",
				nameOf(j),
				detail(final.Reason, final.Message),
			).of("job", j).
				from(q.lastFailure(own)...).
				try("%s  # it never runs again: mend the cause, and make it anew", command("delete", "job", j)).
				stuck(),
			nil
	}

	e := job.Explain(j, q.compact(own), q.now())
	causes := q.ailments(where(own, func(pod *corev1.Pod) bool { return !isFinished(pod) }))
	switch {
	case e.ManagedBy != "" && j.Status.StartTime == nil:
		causes = append(
			causes,
			because(
				"ManagedElsewhere",
				"it is left to %s, which has not started it",
				e.ManagedBy,
			).titled("%s does not start its Jobs", e.ManagedBy),
		)
	case e.ManagedBy != "":
		causes = append(causes, note("ManagedElsewhere", "it is left to %s", e.ManagedBy))
	case e.Outcome != nil:
		if len(causes) == 0 {
			causes = []Cause{q.complaint(j, jobController, "FailedUpdate", "FailedDelete")}
		}
		causes = []Cause{
			because("Decided", "its end is decided (%s), and is final once all its pods have stopped and been counted",
				detail(e.Outcome.Reason, e.Outcome.Message)).from(causes...),
		}
	case ptr.Deref(j.Spec.Suspend, false):
		causes = append(causes, suspended("job", j))
	case e.Create > 0:
		causes = append(
			causes,
			because(
				"StepNotTaken",
				"the next step is to create %s",
				text.Count(e.Create, "pod"),
			).from(q.complaint(j, jobController, "FailedCreate")),
		)
	case e.BackOff > 0:
		causes = append(
			causes,
			because("BackOff", "it tries again in %s", text.Span(q.now(), q.now().Add(e.BackOff))).from(q.lastFailure(own)...),
		)
	case ptr.Equal(j.Spec.Parallelism, new(int32(0))):
		causes = append(
			causes,
			because(
				"NoParallelism",
				"its parallelism is 0",
			).asMinor().
				try(`%s -p '{"spec":{"parallelism":1}}'`, command("patch", "job", j)),
		)
	case j.Spec.Scheduling != nil && len(own) == 0:
		causes = append(
			causes,
			because(
				"NoPodGroup",
				"it has spec.scheduling, and no pod",
			).from(q.complaint(j, jobController, "UnsupportedScheduling")),
		)
	}
	progress := fmt.Sprintf(
		"%d running, %d succeeded and %d failed",
		len(where(own, isServing)),
		j.Status.Succeeded,
		j.Status.Failed,
	)
	return decide(because("Running", "job %s is running: it has %s", nameOf(j), progress),
		because("NotRunning", "job %s is held up: it has %s", nameOf(j), progress).of("job", j), causes), nil
}

func suspended(kind string, obj metav1.Object) Cause {
	return because(
		"Suspended",
		"it is suspended",
	).asMinor().
		try(`%s -p '{"spec":{"suspend":false}}'`, command("patch", kind, obj))
}

// uncounted says why a pod still has the Job controller's finalizer.
func (q *inquiry) uncounted(pod metav1.Object) Cause {
	ref := ptr.Deref(metav1.GetControllerOfNoCopy(pod), metav1.OwnerReference{})
	j, err := jobs.get(q, pod.GetNamespace(), ref.Name)
	if err != nil {
		return unseen("its Job", err)
	} else if j == nil || j.UID != ref.UID || workloadcache.CompactJob(j).Finished() != nil {
		return because("Orphan", "no Job is left to count it").from(q.complaint(pod, jobController, "FailedUpdate"))
	}
	own, err := q.podsOf(j, j.Spec.Selector)
	switch e := job.Explain(j, q.compact(own), q.now()); {
	case err != nil:
		return unseen("its Job's pods", err)
	case e.ManagedBy != "":
		return because("ManagedElsewhere", "job %s is left to %s, which must count it", nameOf(j), e.ManagedBy).shared()
	case slices.Contains(e.Release, pod.GetName()):
		return because(
			"Uncounted",
			"job %s has yet to count it",
			nameOf(j),
		).from(q.complaint(j, jobController, "FailedUpdate"))
	}
	return because(
		"Uncounted",
		"job %s counts it once it has stopped, and its index has a new pod",
		nameOf(j),
	).shared().
		asMinor()
}

func (q *inquiry) podGroup(group *metadata) (Verdict, error) {
	verdict := because("NotDeleted", "podgroup %s is not being deleted", nameOf(group))
	if !q.sweeping {
		verdict = verdict.from(asNotes(q.podGroupMembers(group))...)
	}
	return verdict.fine(), nil
}

func (q *inquiry) podGroupMembers(group metav1.Object) []Cause {
	all, err := pods.in(q, group.GetNamespace())
	if err != nil {
		return []Cause{unseen("its pods", err)}
	}
	return q.heldByPods(
		named(all, podNames(podgroupprotection.Holders(group.GetName(), q.compact(all)))...),
		"these pods hold it until they finish",
	)
}

func podNames(compact []*podcache.Pod) (names []string) {
	for _, pod := range compact {
		names = append(names, pod.Name)
	}
	return names
}

// heldByPods names the pods that keep an object, and follows those that are on their way out.
func (q *inquiry) heldByPods(holders []*corev1.Pod, words string) []Cause {
	if len(holders) == 0 {
		return nil
	}
	cause := because("InUse", "%s: %s", words, text.Few(namesOf(holders))).about(namesOf(holders)...)
	if staying := where(holders, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }); len(staying) > 0 {
		return []Cause{cause.try("%s  # if it can do without", command("delete", "pod", staying[0]))}
	}
	return []Cause{cause.from(q.ailments(holders)...)}
}

// asNotes is for what would hold an object if it were deleted.
func asNotes(causes []Cause) (notes []Cause) {
	for _, cause := range causes {
		cause.Note, cause.Try, cause.Causes = !cause.Unseen, "", nil
		notes = append(notes, cause)
	}
	return notes
}
