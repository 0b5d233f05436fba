package replicaset

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/pkg/internal/podtemplate"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	set, found := index.Get(c.config.Sets, key)
	if !found {
		c.pods.Forget(key)
		c.backoff.Forget(key)
		return nil
	}
	family, err := c.pods.Of(set, set.Spec.Selector)
	if err != nil {
		return err
	} else if !family.Settled() {
		return c.claim(ctx, set, family)
	}
	pods := family.Members
	delay := c.backoff.Observe(key, set.UID, pods, int(set.Spec.Replicas), c.config.Clock.Now())

	missing := shortfall(set, pods)
	if missing > 0 && delay.Left > 0 {
		missing = max(missing-delay.Withheld, 0)
		c.queue.AddAfter(key, delay.Left)
	} else if delay.Active {
		c.queue.AddAfter(key, delay.RecheckAfter)
	}

	var failed *scaleError
	if missing != 0 {
		template, err := c.readTemplate(ctx, set)
		if err != nil {
			return err
		}
		pods, failed = c.scale(ctx, set, template, pods, missing)
	}
	switch {
	case failed != nil:
		return errors.Join(failure.Blame(failed), c.updateStatus(ctx, set, pods, failed))
	case delay.Active:
		return c.updateStatus(ctx, set, pods, errPodsLost)
	default:
		return c.updateStatus(ctx, set, pods, nil)
	}
}

func (c *Controller) readTemplate(ctx context.Context, set *workloadcache.ReplicaSet) (podtemplate.Template, error) {
	return podtemplate.Read(ctx, c.kind.client, c.kind.resource, set)
}

// claim adopts and releases pods. Their events bring the key back.
func (c *Controller) claim(
	ctx context.Context, set *workloadcache.ReplicaSet, family owned.Family[*podcache.Pod],
) error {
	if _, err := c.readTemplate(ctx, set); err != nil {
		return err
	}
	return c.pods.Claim(ctx, set, family)
}

// updateStatus also sets the timer for the next pod to become available.
func (c *Controller) updateStatus(
	ctx context.Context, set *workloadcache.ReplicaSet, pods []*podcache.Pod, failed *scaleError,
) error {
	now := c.config.Clock.Now()
	status, recheckAfter := count(set, pods, now)
	status.Conditions = conditions(set, failed, now)
	if recheckAfter > 0 {
		c.queue.AddAfter(cache.MetaObjectToName(set), recheckAfter)
	}
	if sameStatus(set.Status, status, c.serverCountsTerminating.Load()) {
		return nil
	}
	keptTerminating, err := c.kind.writeStatus(ctx, set, status)
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("updating the status: %w", err)
	}
	c.serverCountsTerminating.Store(keptTerminating)
	return nil
}
