package job

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// Explanation is what the controller's rules make of a Job that has not finished.
type Explanation struct {
	// ManagedBy is set if the Job is another controller's. Nothing else is then.
	ManagedBy string
	// Outcome is SuccessCriteriaMet or FailureTarget, once the Job's end is decided.
	Outcome *batchv1.JobCondition
	// Create is how many pods the controller would make now, and BackOff how long others must wait.
	Create  int
	BackOff time.Duration
	// Release names the pods that would lose the tracking finalizer now.
	Release []string
}

// Explain plans one step from the pods that a Job controls, which must have PodAnnotations.
// The back-off counts only the failed pods that still exist.
func Explain(job *batchv1.Job, pods []*podcache.Pod, now time.Time) (e Explanation) {
	o := observed{job: workloadcache.CompactJob(job), pods: pods}
	if !ours(o.job) {
		return Explanation{ManagedBy: o.job.Spec.ManagedBy}
	}
	o.history = history{}.with(o.job, pods)
	d := plan(o, now)
	planned := workloadcache.Job{Status: d.status}
	e.Outcome, e.Create = planned.Condition(batchv1.JobSuccessCriteriaMet, batchv1.JobFailureTarget), len(d.create)
	if e.Outcome == nil {
		_, e.BackOff = newTally(o.job, pods).missing(o.history, now)
	}
	for _, pod := range d.released {
		e.Release = append(e.Release, pod.Name)
	}
	return e
}
