package replicaset

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

func (c *Controller[T]) sync(ctx context.Context, key cache.ObjectName) error {
	var none T
	stored := c.sets.Get(key)
	if stored == none {
		c.sets.Forget(key)
		c.pods.Forget(key)
		return nil
	}
	if c.pods.Behind(key) {
		return nil
	}
	doubted := c.pods.Doubted(key)
	set := c.kind.view(stored)
	family, err := c.pods.Cached(set, set.Spec.Selector)
	if err != nil {
		return err
	}
	if family.Settled() && shortfall(set, family.Members) == 0 {
		if status := c.planStatus(set, family.Members, nil); status == nil {
			return nil
		} else if !doubted {
			return c.writeStatus(ctx, stored, *status)
		}
	}

	// A pod cannot be created on the condition that its set is unchanged, so the set is read live first.
	if stored, err = c.sets.Refresh(ctx, key); apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("reading the %s: %w", c.kind.Kind, err)
	}
	set = c.kind.view(stored)
	if doubted {
		family, err = c.pods.Live(ctx, set, set.Spec.Selector)
	} else {
		family, err = c.pods.Cached(set, set.Spec.Selector)
	}
	if err != nil {
		return err
	}
	return c.apply(ctx, stored, family)
}

func (c *Controller[T]) apply(ctx context.Context, stored T, family owned.Family[*podcache.Pod]) error {
	set := c.kind.view(stored)
	pods, err := c.pods.Claim(ctx, set, family)
	if err != nil {
		return err
	}
	pods, failed := c.scale(ctx, set, pods)
	if status := c.planStatus(set, pods, failed); status != nil {
		err = c.writeStatus(ctx, stored, *status)
	}
	if failed != nil {
		return errors.Join(failure.Blame(failed), err)
	}
	return err
}

// planStatus returns the status to write, or nil, and sets the timer for the next pod to become available.
func (c *Controller[T]) planStatus(set *appsv1.ReplicaSet, pods []*podcache.Pod, failed *scaleError) *appsv1.ReplicaSetStatus {
	now := c.config.Clock.Now()
	status, recheckAfter := count(set, pods, now)
	status.Conditions = conditions(set.Status.Conditions, failed, now)
	if recheckAfter > 0 {
		c.queue.AddAfter(cache.MetaObjectToName(set), recheckAfter)
	}
	if sameStatus(set.Status, status, c.serverCountsTerminating.Load()) {
		return nil
	}
	return &status
}

func (c *Controller[T]) writeStatus(ctx context.Context, stored T, status appsv1.ReplicaSetStatus) error {
	written, err := c.sets.Remember(c.kind.writeStatus(ctx, stored, status))
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("updating the status: %w", err)
	}
	c.serverCountsTerminating.Store(c.kind.view(written).Status.TerminatingReplicas != nil)
	return nil
}
