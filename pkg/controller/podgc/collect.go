package podgc

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/podwrite"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// podsAtOnce keeps one slow webhook from holding up every pod.
const podsAtOnce = 16

// cause is why a pod is collected. Its values, and the metrics' names, are stock's.
type cause string

const (
	terminated         cause = "terminated"
	onNodeOutOfService cause = "out-of-service"
	orphaned           cause = "orphaned"
	unscheduled        cause = "unscheduled"
)

var (
	attempts = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "pod_gc_collector_force_delete_pods_total", Help: "Attempts to delete a pod without a grace period.",
	}, []string{"namespace", "reason"})
	failures = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "pod_gc_collector_force_delete_pod_errors_total", Help: "Failed attempts to delete a pod without a grace period.",
	}, []string{"namespace", "reason"})
)

func init() {
	legacyregistry.MustRegister(attempts, failures)
}

// collectAll tries every pod, and returns the first error.
func (c *Controller) collectAll(ctx context.Context, pods []*podcache.Pod, why cause) error {
	var group errgroup.Group
	group.SetLimit(podsAtOnce)
	for _, pod := range pods {
		group.Go(func() error { return c.collect(ctx, pod, why) })
	}
	return group.Wait()
}

func (c *Controller) collect(ctx context.Context, pod *podcache.Pod, why cause) error {
	err := c.failAndDelete(ctx, pod, why)
	if apierrors.IsNotFound(err) {
		return nil
	} else if apierrors.IsConflict(err) || ctx.Err() != nil {
		return err
	}
	attempts.WithLabelValues(pod.Namespace, string(why)).Inc()
	if err != nil {
		failures.WithLabelValues(pod.Namespace, string(why)).Inc()
		return fmt.Errorf("collecting pod %s: %w", klog.KObj(pod), err)
	}
	klog.FromContext(ctx).Info("Collected a pod", "pod", klog.KObj(pod), "reason", why)
	return nil
}

// failAndDelete gives the pod a last phase, since its finalizers may wait for one.
func (c *Controller) failAndDelete(ctx context.Context, pod *podcache.Pod, why cause) (err error) {
	version := pod.ResourceVersion
	if !pod.Terminal() {
		status := corev1apply.PodStatus().WithPhase(corev1.PodFailed).WithObservedGeneration(pod.Generation)
		if why == orphaned {
			status.WithConditions(podwrite.DisruptionTarget(pod, orphanReason, fmt.Sprintf("Node %s is gone", pod.NodeName), c.config.Clock.Now()))
		}
		if version, err = podwrite.Status(ctx, c.config.Client, pod, status); err != nil {
			return err
		}
	}
	return podwrite.Delete(ctx, c.config.Client, pod, version, new(int64(0)))
}
