package resourceclaim

import (
	"context"
	"fmt"

	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/devices"
	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/index"
)

func (c *Controller) syncClaim(ctx context.Context, key cache.ObjectName) error {
	claim, found := index.Get(c.config.Claims, key)
	if !found {
		return nil
	}
	finishedPods, behind, err := c.finishedConsumers(ctx, claim)
	if err != nil {
		return err
	}
	switch r := planRelease(claim, finishedPods); {
	case r.status != nil || r.dropFinalizer:
		return c.release(ctx, claim, r) // its event brings the key back
	case behind:
		return failure.ErrStale // a pod that comes and goes within a relist has no event
	case len(claim.Status.ReservedFor) == 0 && claim.DeletionTimestamp == nil:
		return c.deleteIfLeftOver(ctx, claim)
	}
	return nil
}

// finishedConsumers also reports whether the cache lacks a pod that is there.
func (c *Controller) finishedConsumers(
	ctx context.Context, claim *resourcev1.ResourceClaim,
) (uids []types.UID, behind bool, _ error) {
	for _, consumer := range claim.Status.ReservedFor {
		if !devices.IsPod(consumer) {
			continue
		}
		switch finished, cached, err := c.finished(ctx, cache.NewObjectName(claim.Namespace, consumer.Name), consumer.UID); {
		case err != nil:
			return nil, false, err
		case finished:
			uids = append(uids, consumer.UID)
		case !cached:
			behind = true
		}
	}
	return uids, behind, nil
}

// finished reports whether a pod is done, gone or replaced. The cache can prove only the first: a pod that it lacks
// may be new, and its device would go to another.
func (c *Controller) finished(
	ctx context.Context,
	key cache.ObjectName,
	uid types.UID,
) (finished, cached bool, err error) {
	pod, cached := index.Get(c.config.Pods, key)
	if cached = cached && pod.UID == uid; !cached {
		pod, err = c.livePod(ctx, key)
	}
	return err == nil && (pod == nil || pod.UID != uid || done(pod)), cached, err
}

func (c *Controller) release(ctx context.Context, claim *resourcev1.ResourceClaim, r release) (err error) {
	if r.status != nil {
		edited := claim.DeepCopy()
		edited.Status = *r.status
		if claim, err = c.claimClient.Update(ctx, claim, edited, "status"); err != nil {
			return fmt.Errorf("taking the claim from pods that are done: %w", err)
		}
	}
	if r.dropFinalizer {
		return c.claimClient.SetFinalizer(ctx, claim, resourcev1.Finalizer, false)
	}
	return nil
}

// deleteIfLeftOver deletes the claim of a pod that is done or replaced. One whose pod is gone is the garbage collector's.
func (c *Controller) deleteIfLeftOver(ctx context.Context, claim *resourcev1.ResourceClaim) error {
	owner := owningPod(claim)
	if owner == nil {
		return nil
	}
	key := cache.NewObjectName(claim.Namespace, owner.Name)
	if _, found := index.Get(c.config.Pods, key); !found {
		return nil
	}
	if finished, _, err := c.finished(ctx, key, owner.UID); !finished {
		return err
	}
	judged := &metav1.Preconditions{UID: new(claim.UID), ResourceVersion: new(claim.ResourceVersion)}
	err := c.config.Client.ResourceV1().ResourceClaims(claim.Namespace).
		Delete(ctx, claim.Name, metav1.DeleteOptions{Preconditions: judged})
	if failure.Gone(err, claim.Name) {
		return nil // or it has changed, which brings the key back
	} else if err != nil {
		return fmt.Errorf("deleting the claim: %w", err)
	}
	klog.FromContext(ctx).V(2).Info("Deleted the claim of a pod that is done")
	return nil
}
