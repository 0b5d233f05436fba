package disruption

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/podwrite"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// staleAfter is how long a pod may be marked as a disruption's target without
// the disruption taking place.
const staleAfter = 2 * time.Minute

// mayGoStale reports whether pod is marked as a target, and nothing is ending it.
// The kubelet ends the pods that it marks without deleting them.
func mayGoStale(pod *podcache.Pod) bool {
	return pod.DisruptionTarget != nil && pod.DisruptionTarget.Reason != corev1.PodReasonTerminationByKubelet &&
		pod.DeletionTimestamp == nil && !pod.Terminal()
}

func (c *Controller) syncStalePod(ctx context.Context, key cache.ObjectName) error {
	pod, found := index.Get(c.config.Pods, key)
	if !found || !mayGoStale(pod) {
		return nil
	}
	now := c.config.Clock.Now()
	if left := pod.DisruptionTarget.Since.Add(staleAfter).Sub(now); left > 0 {
		c.staleQueue.AddAfter(key, left)
		return nil
	}
	_, err := podwrite.Status(ctx, c.config.Client, pod, corev1apply.PodStatus().WithConditions(corev1apply.PodCondition().
		WithType(corev1.DisruptionTarget).WithStatus(corev1.ConditionFalse).WithReason("").WithMessage("").
		WithObservedGeneration(pod.Generation).WithLastTransitionTime(metav1.NewTime(now))))
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("clearing the DisruptionTarget condition: %w", err)
	}
	klog.FromContext(ctx).Info("Cleared a stale DisruptionTarget condition", "reason", pod.DisruptionTarget.Reason)
	return nil
}
