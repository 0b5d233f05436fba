package job

import (
	"context"
	"errors"
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/podcontrol"
	"github.com/reeve-k8s/reeve/pkg/internal/podtemplate"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

var noScheduling = notice.Warning("UnsupportedScheduling",
	"No pod is started, because Reeve does not make the PodGroup that spec.scheduling asks for")

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	job, found := index.Get(c.config.Jobs, key)
	if !found || !ours(job) || job.Finished() != nil {
		c.pods.Forget(key)
		c.histories.Forget(key)
		c.notices.Forget(key)
		return nil
	}
	family, err := c.pods.Of(job, job.Spec.Selector)
	if err != nil {
		return err
	} else if !family.Settled() {
		if _, err := c.readTemplate(ctx, job); err != nil {
			return err
		}
		return c.pods.Claim(ctx, job, family)
	}
	now, past := c.config.Clock.Now(), c.histories.Of(job)
	*past = past.with(job, family.Members)
	o := observed{
		job: job, pods: family.Members, history: *past,
		suspendClearsStartTime: c.config.SuspendClearsStartTime,
	}

	d := plan(o, now)

	if d.recheckAfter > 0 {
		c.queue.AddAfter(key, d.recheckAfter)
	}
	if job.Spec.HasScheduling {
		c.notices.Show(notice.About(jobKind, job), true, noScheduling)
	}
	err = c.apply(ctx, o, d)
	countSync(job, d, c.config.Clock.Since(now), err)
	return err
}

func ours(job *workloadcache.Job) bool { return job.Spec.ManagedBy == batchv1.JobControllerName }

func (c *Controller) readTemplate(ctx context.Context, job *workloadcache.Job) (podtemplate.Template, error) {
	return podtemplate.Read(ctx, c.config.Client.BatchV1().RESTClient(), "jobs", job)
}

func (c *Controller) apply(ctx context.Context, o observed, d desired) error {
	// A refused pod must not keep others from being counted.
	pods, scaleErr := c.scale(ctx, o, d)
	if err := c.updateStatus(ctx, o.job, withPodCounts(d.status, pods)); apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("updating the status: %w", err)
	}
	released, releaseErr := c.releaseEach(
		o.job,
		d.released,
		func(pod *podcache.Pod) error { return c.release(ctx, pod, "") },
	)
	countFailurePolicy(o.job, released)
	// The stored status lists these pods, so one that keeps its finalizer is still counted once.
	_, err := c.control.Delete(ctx, o.job, d.stopped)
	return errors.Join(scaleErr, releaseErr, failure.Blame(err))
}

// releaseEach shows a refusal on the Job.
func (c *Controller) releaseEach(
	job *workloadcache.Job, pods []*podcache.Pod, release func(*podcache.Pod) error,
) ([]*podcache.Pod, error) {
	released, err := c.control.Each(pods, release)
	if failure.Refused(err) {
		c.config.Recorder.Event(notice.About(jobKind, job), corev1.EventTypeWarning, "FailedUpdate",
			notice.Shorten(err.Error()))
	}
	return released, failure.Blame(err)
}

// scale returns the Job's pods as they are after its writes.
func (c *Controller) scale(ctx context.Context, o observed, d desired) ([]*podcache.Pod, error) {
	if len(d.create) > 0 {
		template, err := c.readTemplate(ctx, o.job)
		if err != nil {
			return o.pods, err
		}
		build := podBuilder(o.job, template)
		created, err := c.control.Create(ctx, o.job, len(d.create),
			func(i int) podtemplate.Template { return build(d.create[i]) })
		countCreated(o, len(created), err)
		return append(o.pods, created...), failure.Blame(err)
	}
	// The version keeps a pod that has just finished from going uncounted.
	released, releaseErr := c.releaseEach(o.job, d.surplus,
		func(pod *podcache.Pod) error { return c.release(ctx, pod, pod.ResourceVersion) })
	deleted, err := c.control.Delete(ctx, o.job, released)
	return podcontrol.Replace(o.pods, deleted), errors.Join(releaseErr, failure.Blame(err))
}

// release removes the tracking finalizer, from the given version of the pod if there is one.
func (c *Controller) release(ctx context.Context, pod *podcache.Pod, version string) error {
	if !tracked(pod) {
		return nil
	}
	var patch struct {
		Metadata struct {
			UID             types.UID `json:"uid"`
			ResourceVersion string    `json:"resourceVersion,omitempty"`
			Removed         []string  `json:"$deleteFromPrimitiveList/finalizers"`
		} `json:"metadata"`
	}
	patch.Metadata.UID, patch.Metadata.ResourceVersion = pod.UID, version
	patch.Metadata.Removed = []string{batchv1.JobTrackingFinalizer}
	if err := c.control.Patch(ctx, pod, podtemplate.Encode(patch)); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("removing the finalizer of pod %s: %w", pod.Name, err)
	}
	return nil
}

func (c *Controller) updateStatus(ctx context.Context, job *workloadcache.Job, status batchv1.JobStatus) error {
	if equality.Semantic.DeepEqual(&job.Status, &status) {
		return nil
	}
	update := &batchv1.Job{ObjectMeta: job.ObjectMeta, Status: status} // the subresource ignores the spec
	jobs := c.config.Client.BatchV1().Jobs(job.Namespace)
	_, err := jobs.UpdateStatus(ctx, update, metav1.UpdateOptions{})
	if apierrors.IsInvalid(err) && strings.Contains(err.Error(), "status.startTime") {
		// Early releases of 1.34 do not let a resumed Job start afresh.
		update.Status.StartTime = job.Status.StartTime
		_, err = jobs.UpdateStatus(ctx, update, metav1.UpdateOptions{})
	}
	if err == nil {
		written := &workloadcache.Job{ObjectMeta: job.ObjectMeta, Spec: job.Spec, Status: status}
		c.announce(job, written)
		countProgress(job, written)
	}
	return err
}

func (c *Controller) announce(old, job *workloadcache.Job) {
	emit := func(kind, reason, message string) {
		c.config.Recorder.Event(notice.About(jobKind, job), kind, reason, notice.Shorten(message))
	}
	if was, is := old.Condition(batchv1.JobSuspended) != nil, job.Condition(batchv1.JobSuspended) != nil; is && !was {
		emit(corev1.EventTypeNormal, "Suspended", "Job suspended")
	} else if was && !is {
		emit(corev1.EventTypeNormal, "Resumed", "Job resumed")
	}
	switch final := job.Finished(); {
	case final == nil:
	case final.Type == batchv1.JobFailed:
		emit(corev1.EventTypeWarning, final.Reason, final.Message)
	default:
		if job.Spec.Completions != nil && job.Status.Succeeded > *job.Spec.Completions {
			emit(corev1.EventTypeWarning, "TooManySucceededPods", "More pods have succeeded than spec.completions asks for")
		}
		emit(corev1.EventTypeNormal, "Completed", "Job completed")
	}
}
