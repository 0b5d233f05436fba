package job

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// A pod that no Job will count must lose the tracking finalizer, or it could never be deleted.

func (c *Controller) enqueueOrphan(change worker.Change[*podcache.Pod]) {
	if pod := change.New; pod != nil && tracked(pod) {
		if orphaned, _ := c.orphaned(pod); orphaned {
			c.orphans.Add(cache.MetaObjectToName(pod))
		}
	}
}

// enqueueLeftPods handles a Job that has finished or gone.
func (c *Controller) enqueueLeftPods(change worker.Change[*workloadcache.Job]) {
	old, job := change.Old, change.New
	if old == nil || job != nil && job.UID == old.UID && (job.Finished() == nil || old.Finished() != nil) {
		return
	}
	for _, pod := range c.pods.ControlledBy(old) {
		if tracked(pod) {
			c.orphans.Add(cache.MetaObjectToName(pod))
		}
	}
}

// orphaned reports whether the caches show no Job that will count the pod, and whether that is because they lack its Job.
func (c *Controller) orphaned(pod *podcache.Pod) (orphaned, jobMissing bool) {
	controller := metav1.GetControllerOfNoCopy(pod)
	key, ofJob := owned.ControllerKey(pod, jobKind)
	if !ofJob || controller.APIVersion != jobKind.GroupVersion().String() {
		return controller == nil, false
	}
	job, found := index.Get(c.config.Jobs, key)
	if !found || job.UID != controller.UID {
		return true, true
	}
	return ours(job) && job.Finished() != nil, false
}

func (c *Controller) syncOrphan(ctx context.Context, key cache.ObjectName) error {
	pod, found := index.Get(c.config.Pods, key)
	if !found || !tracked(pod) {
		return nil
	}
	orphaned, jobMissing := c.orphaned(pod)
	if !orphaned {
		return nil
	}
	if jobMissing {
		if gone, err := c.jobIsGone(ctx, pod); !gone {
			c.orphans.AddAfter(key, batchDelay) // the Job may finish before the cache first shows it
			return err
		}
	}
	err := c.release(ctx, pod, pod.ResourceVersion)
	if failure.Refused(err) {
		c.config.Recorder.Event(notice.About(corev1.SchemeGroupVersion.WithKind("Pod"), pod), corev1.EventTypeWarning,
			"FailedUpdate", notice.Shorten(err.Error()))
	}
	return failure.Blame(err)
}

// jobIsGone reads live, since a pod that loses its finalizer can never be counted.
func (c *Controller) jobIsGone(ctx context.Context, pod *podcache.Pod) (bool, error) {
	controller := metav1.GetControllerOfNoCopy(pod)
	identity := [...]string{pod.Namespace, controller.Name, string(controller.UID)}
	if _, known := c.goneJobs.Get(identity); known {
		return true, nil
	}
	job, err := c.config.Client.BatchV1().Jobs(pod.Namespace).Get(ctx, controller.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("reading Job %s: %w", controller.Name, err)
	} else if err == nil && job.UID == controller.UID {
		return false, nil
	}
	c.goneJobs.Add(identity, nil)
	return true, nil
}
