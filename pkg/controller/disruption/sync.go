package disruption

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/podwrite"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// customScaleRecheck is how often a scale that no watch reports is read again.
const customScaleRecheck = 30 * time.Second

func (c *Controller) syncBudget(ctx context.Context, key cache.ObjectName) error {
	if !c.statusWrites.Visible(key) {
		return nil // the write's own event brings the key back
	}
	budget, found := index.Get[*policyv1.PodDisruptionBudget](c.config.Budgets, key)
	if !found {
		c.selectors.Delete(key)
		c.statusWrites.Forget(key)
		c.livePodReads.Forget(key)
		c.notices.Forget(key)
		return nil
	}

	selector, err := c.selectors.Set(key, budget.Spec.Selector)
	if err != nil {
		return c.fail(ctx, budget, noPodsReason, fault{fmt.Errorf("spec.selector: %w", err)})
	}
	o, d, err := c.compute(ctx, budget, selector)
	if err != nil {
		return c.fail(ctx, budget, calculationFailedReason, err)
	}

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
		c.budgetQueue.AddAfter(key, d.recheckAfter)
	}
	return nil
}

// compute plans from the caches. If the result rests on a cache that may be
// too old for it, it plans again with a live read in that cache's place.
func (c *Controller) compute(ctx context.Context, budget *policyv1.PodDisruptionBudget, selector labels.Selector) (observed, desired, error) {
	key := cache.MetaObjectToName(budget)
	// Ask before reading: a cache that catches up later says nothing about what was read.
	doubts := c.doubts()
	behindLiveRead := !c.livePodReads.Visible(key)

	o, d, err := c.observeAndPlan(ctx, budget, selector, liveReads{})
	if err != nil || sameStatus(budget.Status, d.status) {
		return o, d, err
	}
	var live liveReads
	if d.status.DisruptionsAllowed > budget.Status.DisruptionsAllowed {
		live = doubts
	}
	live.pods = live.pods || behindLiveRead || d.unconfirmed
	if !live.pods && (live == liveReads{} || !needsScale(budget.Spec)) {
		return o, d, nil
	}
	return c.observeAndPlan(ctx, budget, selector, live)
}

// liveReads says which inputs to read from the API server instead of a cache.
type liveReads struct {
	pods, replicationControllers, replicaSets, deployments, statefulSets bool
}

// doubts returns the inputs whose caches may trail the previous leader. The
// budgets' own cache needs no doubt, since a stale budget cannot be written.
func (c *Controller) doubts() liveReads {
	doubted := func(informer cache.SharedInformer) bool { return !c.config.Baseline.Reached(informer.GetStore()) }
	return liveReads{
		pods:                   doubted(c.config.Pods),
		replicationControllers: doubted(c.config.ReplicationControllers),
		replicaSets:            doubted(c.config.ReplicaSets),
		deployments:            doubted(c.config.Deployments),
		statefulSets:           doubted(c.config.StatefulSets),
	}
}

func (c *Controller) observeAndPlan(ctx context.Context, budget *policyv1.PodDisruptionBudget, selector labels.Selector, live liveReads) (observed, desired, error) {
	o := observed{budget: budget}
	var err error
	if live.pods {
		var version string
		if o.pods, version, err = c.config.PodSource.List(ctx, budget.Namespace, selector); err != nil {
			return o, desired{}, err
		}
		// Until the cache gets this far, it may show as healthy a pod whose eviction is about to be dropped.
		if version != "" {
			c.livePodReads.Expect(cache.MetaObjectToName(budget), version)
		}
	} else {
		o.pods = c.podsByLabels.Matching(budget.Namespace, selector)
	}
	if needsScale(budget.Spec) {
		finder := ownerFinder{config: &c.config, scales: c.scales, namespace: budget.Namespace, live: live}
		if o.owners, err = sumScales(ctx, o.pods, finder.find); err != nil {
			return o, desired{}, err
		}
	}
	d, err := plan(o, c.config.Clock.Now())
	return o, d, err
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
func (c *Controller) writeStatus(ctx context.Context, budget *policyv1.PodDisruptionBudget, status policyv1.PodDisruptionBudgetStatus) error {
	update := *budget
	update.Status = status
	written, err := c.config.Client.PolicyV1().PodDisruptionBudgets(budget.Namespace).UpdateStatus(ctx, &update, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("updating the status: %w", err)
	}
	c.statusWrites.Expect(cache.MetaObjectToName(budget), written.ResourceVersion)
	klog.FromContext(ctx).Info("Updated the budget", "disruptionsAllowed", status.DisruptionsAllowed,
		"currentHealthy", status.CurrentHealthy, "desiredHealthy", status.DesiredHealthy, "expectedPods", status.ExpectedPods)
	return nil
}
