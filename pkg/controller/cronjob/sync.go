package cronjob

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/cronslot"
	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/podtemplate"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// strayRecheck is how often an active Job is looked at that has lost its owner, since its events lead nowhere.
const strayRecheck = 10 * time.Second

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	cronJob, found := index.Get(c.config.CronJobs, key)
	if !found {
		c.edits.Forget(key)
		c.notices.Forget(key)
		return nil
	}
	o, err := c.observe(ctx, cronJob)
	if err != nil {
		return err
	}

	d := plan(o, c.config.Clock.Now())

	if d.recheckAfter > 0 {
		c.queue.AddAfter(key, d.recheckAfter)
	}
	// A slot is mostly lost while no manager runs, so an earlier leader will not have said so.
	c.notices.Show(notice.About(cronJobKind, cronJob), d.broken || d.missed || !d.slot.IsZero(), d.notices...)
	return c.apply(ctx, cronJob, d)
}

func (c *Controller) observe(ctx context.Context, cronJob *workloadcache.CronJob) (observed, error) {
	edit := c.edits.Of(cronJob)
	if edit.schedule != "" && (edit.schedule != cronJob.Spec.Schedule || edit.zone != cronJob.Spec.TimeZone) {
		edit.at = c.config.Clock.Now()
	}
	edit.schedule, edit.zone = cronJob.Spec.Schedule, cronJob.Spec.TimeZone

	o := observed{cronJob: cronJob, edited: edit.at, defaultZone: c.config.DefaultZone}
	o.jobs = slices.DeleteFunc(c.jobsByOwner.ControlledBy(cronJob.UID),
		func(job *workloadcache.Job) bool { return job.Namespace != cronJob.Namespace })
	for _, entry := range cronJob.Status.Active {
		if slices.ContainsFunc(o.jobs, func(job *workloadcache.Job) bool { return job.UID == entry.UID }) {
			continue
		}
		// Live, since a second Job may start once this one is given up.
		job, err := c.config.Client.Jobs(cronJob.Namespace).Get(ctx, entry.Name, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return o, fmt.Errorf("reading Job %s: %w", entry.Name, err)
		} else if err == nil && job.UID == entry.UID {
			o.jobs = append(o.jobs, workloadcache.CompactJob(job))
			c.queue.AddAfter(cache.MetaObjectToName(cronJob), strayRecheck)
		}
	}
	return o, nil
}

func (c *Controller) apply(ctx context.Context, cronJob *workloadcache.CronJob, d desired) error {
	var startErr error
	if !d.slot.IsZero() {
		startErr = c.start(ctx, cronJob, &d)
	}
	if !equality.Semantic.DeepEqual(&cronJob.Status, &d.status) {
		update := &batchv1.CronJob{ObjectMeta: cronJob.ObjectMeta, Status: d.status} // the subresource ignores the spec
		_, err := c.config.Client.CronJobs(cronJob.Namespace).UpdateStatus(ctx, update, metav1.UpdateOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return fmt.Errorf("updating the status: %w", err)
		}
		for _, event := range d.events {
			c.emit(cronJob, event)
		}
		// Pruning waits for the next sync. So a Job is recorded before its name is free, and other CronJobs start first.
		return startErr
	}
	errs := []error{startErr}
	for _, job := range d.expired {
		errs = append(errs, c.deleteJob(ctx, cronJob, *notice.About(jobKind, job)))
	}
	return errors.Join(errs...)
}

// start runs the slot, and enters what it has done in the status.
func (c *Controller) start(ctx context.Context, cronJob *workloadcache.CronJob, d *desired) error {
	live, err := podtemplate.ReadOwner(ctx, c.config.Client.RESTClient(), "cronjobs", cronJob)
	if err != nil {
		return err
	} else if live.ResourceVersion != cronJob.ResourceVersion { // its status may show the slot as run
		return failure.ErrStale
	}
	for _, entry := range d.replaced {
		if entry.Name == cronslot.JobName(cronJob, d.slot) { // two slots within a minute share their Job
			continue
		} else if err := c.deleteJob(ctx, cronJob, entry); err != nil {
			return err
		}
		d.status.Active = slices.DeleteFunc(slices.Clone(d.status.Active),
			func(other corev1.ObjectReference) bool { return other.UID == entry.UID })
	}

	job, wanted := &batchv1.Job{}, newJob(cronJob, live.Spec.JobTemplate, d.slot)
	switch err := wanted.Post(ctx, c.config.Client.RESTClient(), cronJob.Namespace, "jobs", job); {
	case failure.NamespaceClosed(err):
		return nil
	case apierrors.IsAlreadyExists(err):
		if job, err = c.config.Client.Jobs(cronJob.Namespace).Get(ctx, wanted.Name, metav1.GetOptions{}); err != nil {
			return fmt.Errorf("reading Job %s: %w", wanted.Name, err)
		} else if !metav1.IsControlledBy(job, cronJob) {
			err = fmt.Errorf("the name %s is taken by a Job that this CronJob does not control", wanted.Name)
			c.emit(cronJob, notice.Warning("FailedCreate", "Error creating job: "+err.Error()))
			return worker.Reported(err)
		}
	case err != nil:
		c.emit(cronJob, notice.Warning("FailedCreate", "Error creating job: "+err.Error()))
		return failure.Blame(err)
	default:
		klog.FromContext(ctx).Info("Created a Job", "job", job.Name, "slot", d.slot)
		c.emit(cronJob, normal("SuccessfulCreate", "Created job "+job.Name))
		creationSkew.Observe(job.CreationTimestamp.Sub(d.slot).Seconds())
	}
	d.record(workloadcache.CompactJob(job), d.slot)
	return nil
}

func newJob(cronJob *workloadcache.CronJob, template podtemplate.Template, slot time.Time) podtemplate.Template {
	zone, _ := time.LoadLocation(cronJob.Spec.TimeZone) // the plan has loaded it, and none means UTC
	stamp := labels.Set{batchv1.CronJobScheduledTimestampAnnotation: slot.In(zone).Format(time.RFC3339)}
	return podtemplate.Template{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Name:            cronslot.JobName(cronJob, slot),
		Labels:          template.Labels,
		Annotations:     labels.Merge(template.Annotations, stamp),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(cronJob, cronJobKind)},
	}}
}

func (c *Controller) deleteJob(ctx context.Context, cronJob *workloadcache.CronJob, job corev1.ObjectReference) error {
	err := c.config.Client.Jobs(cronJob.Namespace).Delete(ctx, job.Name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &job.UID},
		// By default a Job leaves its pods behind.
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
	if failure.Gone(err, job.Name) {
		return nil
	} else if err != nil {
		c.emit(cronJob, notice.Warning("FailedDelete", "Error deleting job: "+err.Error()))
		return failure.Blame(err)
	}
	klog.FromContext(ctx).Info("Deleted a Job", "job", job.Name)
	c.emit(cronJob, normal("SuccessfulDelete", "Deleted job "+job.Name))
	return nil
}

func (c *Controller) emit(cronJob *workloadcache.CronJob, event notice.Notice) {
	c.config.Recorder.Event(notice.About(cronJobKind, cronJob), event.Type, event.Reason, notice.Shorten(event.Message))
}
