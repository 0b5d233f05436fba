package disruption

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/podwrite"
	"github.com/reeve-k8s/reeve/pkg/internal/update"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// customScaleRecheck is how often a scale that no watch reports is read again.
const customScaleRecheck = 30 * time.Second

func (c *Controller) syncBudget(ctx context.Context, key cache.ObjectName) error {
	budget, found := index.Get[*policyv1.PodDisruptionBudget](c.config.Budgets, key)
	if !found {
		c.selectors.Delete(key)
		c.notices.Forget(key)
		return nil
	}

	selector, err := c.selectors.Set(key, budget.Spec.Selector)
	if err != nil {
		return c.fail(ctx, budget, noPodsReason, fault{fmt.Errorf("spec.selector: %w", err)})
	}
	o, err := c.observe(ctx, budget, selector)
	if err != nil {
		return c.fail(ctx, budget, calculationFailedReason, err)
	}
	d, err := plan(o, c.config.Clock.Now())
	if err != nil {
		return c.fail(ctx, budget, calculationFailedReason, err)
	}
	return c.apply(ctx, o, d)
}

func (c *Controller) observe(
	ctx context.Context, budget *policyv1.PodDisruptionBudget, selector labels.Selector,
) (o observed, err error) {
	o = observed{budget: budget, pods: c.podsByLabels.Matching(budget.Namespace, selector)}
	// The API server lists an evicted pod in the status before it deletes the pod. If that entry were struck off and the
	// pod then counted as healthy, the budget would grant one eviction too many, which cannot be undone.
	if trackEvictions(budget.Status.DisruptedPods, o.pods, c.config.Clock.Now()).unconfirmed {
		if o.pods, err = c.config.PodSource.List(ctx, budget.Namespace, selector); err != nil {
			return o, err
		}
	}
	if needsScale(budget.Spec) {
		o.owners, err = sumScales(ctx, o.pods,
			ownerFinder{scales: c.scales, namespace: budget.Namespace, get: c.cachedOwner}.find)
	}
	return o, err
}

func (c *Controller) apply(ctx context.Context, o observed, d desired) error {
	budget := o.budget

	changed := !sameStatus(budget.Status, d.status)
	if changed {
		if err := c.writeStatus(ctx, budget, d.status); apierrors.IsConflict(err) {
			return err // an eviction may have been granted: compute again, from the newer budget
		} else if err != nil {
			return c.fail(ctx, budget, "", err)
		}
		for _, pod := range d.notDeleted {
			c.config.Recorder.Eventf(podwrite.About(pod), corev1.EventTypeWarning, "NotDeleted",
				"Budget %s granted this pod's eviction more than %s ago, but the pod was not deleted", budget.Name, evictionTimeout)
		}
	}
	c.notices.Show(about(budget), changed, noticesFor(o)...)

	if o.owners.unwatched {
		d.recheckAfter = sooner(d.recheckAfter, customScaleRecheck)
	}
	if d.recheckAfter > 0 {
		c.budgetQueue.AddAfter(cache.MetaObjectToName(budget), d.recheckAfter)
	}
	return nil
}

// fail stops evictions under a budget that cannot be kept, and returns the
// error for a retry. With a reason, it also warns in an event.
func (c *Controller) fail(ctx context.Context, budget *policyv1.PodDisruptionBudget, reason string, cause error) error {
	status, changed := failSafe(budget.Status, cause, c.config.Clock.Now())
	if changed {
		if err := c.writeStatus(ctx, budget, status); err != nil {
			return errors.Join(cause, err)
		}
		klog.FromContext(ctx).Info("Stopped evictions under a budget that cannot be computed", "cause", cause.Error())
		if reason != "" {
			c.notices.Show(about(budget), true, notice.Warning(reason, disruptionAllowed(status).Message))
		}
	}
	if isFault(cause) {
		return worker.Reported(cause)
	}
	return cause
}

// writeStatus updates under the version of the very budget that was planned
// from, so that an eviction granted since then makes it fail.
func (c *Controller) writeStatus(
	ctx context.Context, budget *policyv1.PodDisruptionBudget, status policyv1.PodDisruptionBudgetStatus,
) error {
	edited := *budget
	edited.Status = status
	err := update.Put(ctx, c.config.Client.PolicyV1().RESTClient(), "poddisruptionbudgets", &edited, "status")
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("updating the status: %w", err)
	}
	klog.FromContext(ctx).Info("Updated the budget", "disruptionsAllowed", status.DisruptionsAllowed,
		"currentHealthy", status.CurrentHealthy, "desiredHealthy", status.DesiredHealthy, "expectedPods", status.ExpectedPods)
	return nil
}
