package job

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/podcontrol"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

type observed struct {
	job     *workloadcache.Job
	pods    []*podcache.Pod
	history history
	// suspendClearsStartTime is true from Kubernetes 1.36 on.
	suspendClearsStartTime bool
}

// desired is in the order in which it is applied.
type desired struct {
	// surplus pods are deleted without being counted.
	surplus []*podcache.Pod
	create  []newPod
	// status lacks the numbers of active, ready and terminating pods, which the writes above change.
	status batchv1.JobStatus
	// released pods lose their finalizer.
	released []*podcache.Pod
	// stopped pods are deleted because the Job is over. A crash cannot change that verdict, since the status has it.
	stopped []*podcache.Pod

	recheckAfter time.Duration
}

func plan(o observed, now time.Time) desired {
	job, t := o.job, newTally(o.job, o.pods)
	d := desired{status: *job.Status.DeepCopy()}
	decided := job.Condition(batchv1.JobSuccessCriteriaMet, batchv1.JobFailureTarget) != nil
	if !decided && job.DeletionTimestamp == nil {
		followSuspension(o, &d.status, now)
	}
	deadline := deadlineOf(job, d.status.StartTime)
	verdict := t.verdict(deadline, o.history.lastSuccess, now)
	d.released = t.record(&d.status, verdict)

	switch {
	case verdict != nil:
		if !decided {
			setCondition(&d.status, *verdict)
		}
		d.conclude(t, *verdict, now)
	case job.DeletionTimestamp == nil:
		if d.surplus = t.surplus(); len(d.surplus) == 0 && !job.Spec.HasScheduling {
			d.create, d.recheckAfter = t.missing(o.history, now)
		}
		if !deadline.IsZero() {
			d.recheckAfter = worker.Sooner(d.recheckAfter, deadline.Sub(now))
		}
	}
	return d
}

// followSuspension must use stock's messages. After a hand-back, stock would take any other for a new transition.
func followSuspension(o observed, status *batchv1.JobStatus, now time.Time) {
	switch suspended := o.job.Condition(batchv1.JobSuspended) != nil; {
	case o.job.Spec.Suspend && !suspended:
		setCondition(status, newCondition(batchv1.JobSuspended, corev1.ConditionTrue, "JobSuspended", "Job suspended", now))
		if o.suspendClearsStartTime {
			status.StartTime = nil
		}
	case !o.job.Spec.Suspend && suspended:
		setCondition(status, newCondition(batchv1.JobSuspended, corev1.ConditionFalse, "JobResumed", "Job resumed", now))
		status.StartTime = new(metav1.NewTime(now))
	case !o.job.Spec.Suspend && status.StartTime == nil:
		status.StartTime = new(metav1.NewTime(now))
	}
}

// conclude stops the Job's pods, and sets Complete or Failed once all have ended and been counted.
func (d *desired) conclude(t *tally, verdict batchv1.JobCondition, now time.Time) {
	for _, pod := range t.active {
		if len(d.stopped) < podcontrol.MaxPerSync && (!tracked(pod) || slices.Contains(d.released, pod)) {
			d.stopped = append(d.stopped, pod)
		}
	}
	if slices.ContainsFunc(t.pods, func(pod *podcache.Pod) bool { return !pod.Terminal() || tracked(pod) }) {
		return
	}
	if d.status.StartTime == nil { // the Job ended while it was suspended
		d.status.StartTime = new(metav1.NewTime(now))
	}
	final := newCondition(batchv1.JobFailed, corev1.ConditionTrue, verdict.Reason, verdict.Message, now)
	if verdict.Type == batchv1.JobSuccessCriteriaMet {
		final.Type, d.status.CompletionTime = batchv1.JobComplete, &final.LastTransitionTime
	}
	setCondition(&d.status, final)
}

func setCondition(status *batchv1.JobStatus, condition batchv1.JobCondition) {
	if i := slices.IndexFunc(status.Conditions,
		func(c batchv1.JobCondition) bool { return c.Type == condition.Type }); i >= 0 {
		status.Conditions[i] = condition
	} else {
		status.Conditions = append(status.Conditions, condition)
	}
}

func withPodCounts(status batchv1.JobStatus, pods []*podcache.Pod) batchv1.JobStatus {
	status.Active, status.Ready, status.Terminating = 0, new(int32), new(int32)
	for _, pod := range pods {
		if terminating(pod) {
			*status.Terminating++
		} else if pod.Active() {
			if status.Active++; pod.Ready {
				*status.Ready++
			}
		}
	}
	return status
}
