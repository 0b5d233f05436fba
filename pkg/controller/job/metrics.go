package job

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// The names, labels and values are stock's.
var (
	syncs = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "job_controller_job_syncs_total", Help: "Syncs of a Job that has not finished.",
	}, []string{"completion_mode", "result", "action"})
	syncDuration = metrics.NewHistogramVec(&metrics.HistogramOpts{
		Name: "job_controller_job_sync_duration_seconds", Help: "How long such a sync takes.",
		Buckets: metrics.ExponentialBuckets(0.004, 2, 15),
	}, []string{"completion_mode", "result", "action"})
	jobsFinished = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "job_controller_jobs_finished_total", Help: "Jobs that have become Complete or Failed.",
	}, []string{"completion_mode", "result", "reason"})
	podsFinished = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "job_controller_job_pods_finished_total", Help: "Pods that have been counted in a Job's status.",
	}, []string{"completion_mode", "result"})
	failuresHandled = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "job_controller_pod_failures_handled_by_failure_policy_total",
		Help: "Failed pods that matched a rule of a podFailurePolicy.",
	}, []string{"action"})
	finalizers = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "job_controller_terminated_pods_tracking_finalizer_total",
		Help: "Finished pods that were seen with the tracking finalizer (add), and then without it (delete).",
	}, []string{"event"})
	podsCreated = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "job_controller_job_pods_creation_total", Help: "Pods that were created, and syncs in which one could not be.",
	}, []string{"reason", "status"})
	indexesFinished = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "job_controller_job_finished_indexes_total", Help: "Indexes that have succeeded or failed.",
	}, []string{"status", "backoffLimit"})
	foreignJobs = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "job_controller_jobs_by_external_controller_total", Help: "Jobs whose managedBy names another controller.",
	}, []string{"controller_name"})
)

func init() {
	legacyregistry.MustRegister(syncs, syncDuration, jobsFinished, podsFinished, failuresHandled, finalizers,
		podsCreated, indexesFinished, foreignJobs)
}

func countSync(job *workloadcache.Job, d desired, took time.Duration, err error) {
	result, action := "success", "tracking"
	if err != nil {
		result = "error"
	}
	if len(d.create) > 0 {
		action = "pods_created"
	} else if len(d.surplus)+len(d.stopped) > 0 {
		action = "pods_deleted"
	}
	syncs.WithLabelValues(string(job.Spec.CompletionMode), result, action).Inc()
	syncDuration.WithLabelValues(string(job.Spec.CompletionMode), result, action).Observe(took.Seconds())
}

func countProgress(old, job *workloadcache.Job) {
	mode := string(job.Spec.CompletionMode)
	// Lowering the completions of an indexed Job can lower its successes.
	podsFinished.WithLabelValues(mode, "succeeded").Add(float64(max(0, job.Status.Succeeded-old.Status.Succeeded)))
	podsFinished.WithLabelValues(mode, "failed").Add(float64(job.Status.Failed - old.Status.Failed))
	if indexed(job) {
		countIndexes(old, job)
	}
	if final := job.Condition(batchv1.JobComplete); final != nil {
		jobsFinished.WithLabelValues(mode, "succeeded", final.Reason).Inc()
	} else if final := job.Condition(batchv1.JobFailed); final != nil {
		jobsFinished.WithLabelValues(mode, "failed", final.Reason).Inc()
	}
}

func countIndexes(old, job *workloadcache.Job) {
	limit := "global"
	if job.Spec.BackoffLimitPerIndex != nil {
		limit = "perIndex"
	}
	count := func(status, before, after string) {
		gained := parseIndexes(after, completions(job)).size() - parseIndexes(before, completions(job)).size()
		indexesFinished.WithLabelValues(status, limit).Add(float64(max(0, gained)))
	}
	count("succeeded", old.Status.CompletedIndexes, job.Status.CompletedIndexes)
	count("failed", ptr.Deref(old.Status.FailedIndexes, ""), ptr.Deref(job.Status.FailedIndexes, ""))
}

func countCreated(o observed, created int, err error) {
	reason, someFailed := "new", o.job.Status.Failed > 0 ||
		slices.ContainsFunc(o.pods, func(pod *podcache.Pod) bool { return failed(o.job, pod) })
	if someFailed && o.job.Spec.PodReplacementPolicy == batchv1.Failed {
		reason = "recreate_failed"
	} else if someFailed || slices.ContainsFunc(o.pods, terminating) {
		reason = "recreate_terminating_or_failed"
	}
	if podsCreated.WithLabelValues(reason, "succeeded").Add(float64(created)); err != nil {
		podsCreated.WithLabelValues(reason, "failed").Inc()
	}
}

func countForeign(change worker.Change[*workloadcache.Job]) {
	if change.Old == nil && !ours(change.New) {
		foreignJobs.WithLabelValues(change.New.Spec.ManagedBy).Inc()
	}
}

func countFailurePolicy(job *workloadcache.Job, released []*podcache.Pod) {
	for _, pod := range released {
		if action, _ := matchFailurePolicy(job, pod); action != "" && failed(job, pod) {
			failuresHandled.WithLabelValues(string(action)).Inc()
		}
	}
}

func countFinalizers(change worker.Change[*podcache.Pod]) {
	held := func(pod *podcache.Pod) bool { return pod != nil && pod.Terminal() && tracked(pod) }
	if was, is := held(change.Old), held(change.New); is && !was {
		finalizers.WithLabelValues("add").Inc()
	} else if was && !is {
		finalizers.WithLabelValues("delete").Inc()
	}
}
