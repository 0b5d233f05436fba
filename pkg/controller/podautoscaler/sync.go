package podautoscaler

import (
	"context"
	"errors"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/staging/index"
)

// sync acts on an autoscaler's last observation. One observation changes the size once at most.
func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	hpa, found := index.Get[*autoscaler](c.config.Autoscalers, key)
	if !found {
		c.forget(key)
		return nil
	}
	o, h := c.observations.last(key), c.historyOf(hpa)
	if o == nil || !sameSpec(o.hpa, hpa) || o.began.Before(h.written) {
		return nil // the next observation is under way or scheduled
	}
	if o.targetErr == nil {
		h.see(o, hpa)
	}
	d := plan(hpa, o, h, c.config.Settings)
	if d.recommended != nil {
		h.recommend(hpa, recommendation{*d.recommended, o.ended}, c.config.DownscaleStabilization)
	}

	err := c.apply(ctx, hpa, o, h, &d)
	if errors.Is(err, errTargetChanged) {
		c.observations.distrustCache(key)
		c.observeAfter(hpa, 0)
		return nil
	}
	if !h.counted.Equal(o.ended) {
		h.counted = o.ended
		countSync(o, d, err, c.config.Clock.Since(o.began))
	}
	return err
}

func (c *Controller) apply(ctx context.Context, hpa *autoscaler, o *observation, h *history, d *decision) error {
	var scaleErr error
	if d.desired != nil && *d.desired != o.target.replicas {
		if *d.desired == 0 && !marksZero(hpa) {
			// If the size came first and the daemon then died, the zero would pass for a person's and stay for ever.
			marked := *hpa.Status.DeepCopy()
			setCondition(&marked, autoscalingv2.ScaledToZero, scaledToZero, o.ended)
			var err error
			if hpa, err = c.writeStatus(ctx, hpa, marked); err != nil {
				return err
			}
		}
		if scaleErr = c.rescale(ctx, hpa, o, h, d); errors.Is(scaleErr, errTargetChanged) {
			return scaleErr
		}
	}

	s := statusFor(hpa, o, *d, c.config.Settings)
	s.LastScaleTime = h.lastScaleTime(s.LastScaleTime)
	said := d.ableToScale.message + d.scalingActive.message
	newCause := h.said != "" && h.said != said && !equality.Semantic.DeepEqual(hpa.Status, s)
	changed := newCause || !sameButForWording(hpa.Status, s)
	h.said = said
	c.notices.Show(about(hpa), changed, d.warnings...)
	if !changed {
		return scaleErr
	}
	if _, err := c.writeStatus(ctx, hpa, s); err != nil {
		return err
	}
	return scaleErr
}

// rescale writes the size, and puts the outcome in d.
func (c *Controller) rescale(ctx context.Context, hpa *autoscaler, o *observation, h *history, d *decision) error {
	attempt := change{from: o.target.replicas, to: *d.desired, at: o.ended, previous: hpa.Status.LastScaleTime}
	err := c.resize(ctx, hpa, o.target, attempt.to)
	if errors.Is(err, errTargetChanged) {
		return err
	}
	if err == nil || failure.MayHaveLanded(err) {
		h.written = c.config.Clock.Now()
	}
	summary := fmt.Sprintf("New size: %d; reason: %s", attempt.to, d.why) // dashboards parse this form
	if err != nil {
		h.attempt, d.desired = &attempt, nil
		d.ableToScale = no("FailedUpdateScale", "the target's scale cannot be written: "+err.Error())
		d.warn("FailedRescale", fmt.Errorf("%s; error: %w", summary, err))
		return failure.Blame(fmt.Errorf("updating the scale: %w", err))
	}
	h.record(attempt)
	d.ableToScale = yes("SucceededRescale", fmt.Sprintf("the target's size was set to %d", attempt.to))
	if attempt.to > 0 && (marksZero(hpa) || c.config.ScalesToZero && c.config.Release.AtLeast(zeroIsMarkedFrom)) {
		d.scaledToZero = notScaledToZero
	}
	c.config.Recorder.Event(about(hpa), corev1.EventTypeNormal, "SuccessfulRescale", notice.Shorten(summary))
	klog.FromContext(ctx).Info("Scaled the target", "from", attempt.from, "to", attempt.to, "reason", d.why)
	return nil
}

func (c *Controller) writeStatus(ctx context.Context, hpa *autoscaler, s status) (*autoscaler, error) {
	update := *hpa
	update.Status = s
	updated, err := c.config.Client.HorizontalPodAutoscalers(hpa.Namespace).
		UpdateStatus(ctx, &update, metav1.UpdateOptions{})
	switch {
	case err == nil:
		return updated, nil
	case apierrors.IsConflict(err) || failure.Gone(err, hpa.Name):
		return nil, failure.ErrStale
	default:
		c.config.Recorder.Event(about(hpa), corev1.EventTypeWarning, "FailedUpdateStatus", notice.Shorten(err.Error()))
		return nil, fmt.Errorf("updating the status: %w", err)
	}
}

func about(hpa *autoscaler) *corev1.ObjectReference {
	return notice.About(autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler"), hpa)
}

func (c *Controller) historyOf(hpa *autoscaler) *history {
	key := cache.MetaObjectToName(hpa)
	c.mu.Lock()
	defer c.mu.Unlock()
	if h := c.histories[key]; h == nil || h.uid != hpa.UID {
		c.histories[key] = &history{uid: hpa.UID}
	}
	return c.histories[key]
}

func (c *Controller) forget(key cache.ObjectName) {
	c.notices.Forget(key)
	desiredReplicas.DeleteLabelValues(key.Namespace, key.Name)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.histories, key)
}
