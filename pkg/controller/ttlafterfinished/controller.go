// Package ttlafterfinished deletes a Job when its ttlSecondsAfterFinished have passed.
package ttlafterfinished

import (
	"context"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	batchv1client "k8s.io/client-go/kubernetes/typed/batch/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/cronslot"
	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// A Job that went before its CronJob had recorded it would count as missing, or be run again. So it is held that long.
const longestHold, holdRecheck = time.Minute, time.Second

var deletionDelay = metrics.NewHistogram(&metrics.HistogramOpts{
	Name:    "ttl_after_finished_controller_job_deletion_duration_seconds",
	Help:    "How long after its expiry a Job was deleted.",
	Buckets: metrics.ExponentialBuckets(0.1, 2, 14),
})

func init() {
	legacyregistry.MustRegister(deletionDelay)
}

// Config is what the controller needs.
type Config struct {
	Client batchv1client.JobsGetter
	Clock  clock.PassiveClock
	// Workers is how many Jobs are synced at once.
	Workers int

	Jobs     workloadcache.JobInformer
	CronJobs workloadcache.CronJobInformer
}

// Controller deletes expired Jobs.
type Controller struct {
	config Config
	queue  *worker.Queue
	// began is when Run was called.
	began time.Time
}

// New sends no request.
func New(config Config) *Controller {
	c := &Controller{config: config}
	c.queue = worker.NewQueue("ttl_jobs_to_delete", config.Workers, c.sync)
	return c
}

// Run deletes expired Jobs until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	c.began = c.config.Clock.Now()
	enqueue := func(change worker.Change[*workloadcache.Job]) {
		if job := change.New; job != nil && !expiryOf(job).IsZero() {
			c.queue.Add(cache.MetaObjectToName(job))
		}
	}
	return worker.Loop{
		Queues:   []*worker.Queue{c.queue},
		Handlers: []worker.Handler{worker.On(c.config.Jobs, enqueue)},
	}.Run(ctx)
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	job, found := index.Get(c.config.Jobs, key)
	if !found || expiryOf(job).IsZero() {
		return nil
	}
	var parent *workloadcache.CronJob
	if parentKey, has := owned.ControllerKey(job, batchv1.SchemeGroupVersion.WithKind("CronJob")); has {
		parent, _ = index.Get(c.config.CronJobs, parentKey)
	}
	if wait := timeLeft(job, parent, c.began, c.config.Clock.Now()); wait > 0 {
		c.queue.AddAfter(key, wait)
		return nil
	}
	err := c.config.Client.Jobs(job.Namespace).Delete(ctx, job.Name, metav1.DeleteOptions{
		// The version respects a TTL that was raised at the last moment.
		Preconditions:     &metav1.Preconditions{UID: &job.UID, ResourceVersion: &job.ResourceVersion},
		PropagationPolicy: new(metav1.DeletePropagationForeground),
	})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("deleting the Job: %w", err)
	}
	klog.FromContext(ctx).Info("Deleted an expired Job")
	deletionDelay.Observe(c.config.Clock.Since(expiryOf(job)).Seconds())
	return nil
}

// expiryOf returns zero for a Job that is not to be deleted.
func expiryOf(job *workloadcache.Job) time.Time {
	final, ttl := job.Finished(), job.Spec.TTLSecondsAfterFinished
	if final == nil || final.LastTransitionTime.IsZero() || ttl == nil || job.DeletionTimestamp != nil {
		return time.Time{}
	}
	return final.LastTransitionTime.Add(time.Duration(*ttl) * time.Second)
}

// timeLeft is how long to wait before looking again, or 0 if the Job is to go now. parent may be nil.
// A hold counts from began at the earliest, since no manager may have run before.
func timeLeft(job *workloadcache.Job, parent *workloadcache.CronJob, began, now time.Time) time.Duration {
	left := expiryOf(job).Sub(now)
	if left <= 0 && min(-left, now.Sub(began)) < longestHold &&
		parent != nil && metav1.IsControlledBy(job, parent) && !recorded(job, parent) {
		return holdRecheck
	}
	return max(left, 0)
}

func recorded(job *workloadcache.Job, parent *workloadcache.CronJob) bool {
	slot, scheduled := cronslot.Of(parent, job)
	done, last := job.Status.CompletionTime, parent.Status.LastSuccessfulTime
	return !cronslot.IsActive(parent, job) && (!scheduled || cronslot.IsRecorded(parent, slot)) &&
		(done == nil || last != nil && !last.Before(done))
}
