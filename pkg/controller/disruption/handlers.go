package disruption

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

func (c *Controller) podChanged(change worker.Change[*podcache.Pod]) {
	if change.New != nil && mayGoStale(change.New) {
		c.staleQueue.Add(cache.MetaObjectToName(change.New))
	}
	// Every budget is synced at the start, so replayed pods need no look-up.
	if change.Replayed || change.Old != nil && change.New != nil && countsTheSame(change.Old, change.New) {
		return
	}
	if change.Old != nil && (change.New == nil || !maps.Equal(change.Old.Labels, change.New.Labels)) {
		c.enqueueBudgetsOf(change.Old, batchDelay(change))
	}
	if change.New != nil && len(c.enqueueBudgetsOf(change.New, batchDelay(change))) > 1 {
		c.overlapQueue.Add(cache.MetaObjectToName(change.New))
	}
}

// turnoverDelay is long enough for the pods of one step of a rollout to follow each other.
const turnoverDelay = time.Second

// batchDelay is none for a change that may lower what a budget allows. A pod that has just
// started, or that was leaving already, can only raise it.
func batchDelay(change worker.Change[*podcache.Pod]) time.Duration {
	switch old, pod := change.Old, change.New; {
	case old == nil || pod != nil && (pod.UID != old.UID || !owned.SameClaim(old, pod)):
		return 0
	case old.DeletionTimestamp != nil || old.Phase == corev1.PodPending && !old.Ready:
		return turnoverDelay
	default:
		return 0
	}
}

// countsTheSame reports whether no budget can tell two versions of a pod apart.
func countsTheSame(a, b *podcache.Pod) bool {
	return a.UID == b.UID && a.Ready == b.Ready && a.DeletionTimestamp.Equal(b.DeletionTimestamp) && owned.SameClaim(a, b)
}

func (c *Controller) enqueueBudgetsOf(pod *podcache.Pod, delay time.Duration) []cache.ObjectName {
	budgets := c.selectors.Matching(pod.Namespace, pod.Labels)
	for _, budget := range budgets {
		c.budgetQueue.AddBatched(budget, delay)
	}
	return budgets
}

// onOwner enqueues the budgets of an owner whose scale or own controller has
// changed, which need not touch any pod: a quota may be refusing new ones.
func onOwner[T cache.Object](
	c *Controller, informer cache.TypedSharedIndexInformer[T], asOwner func(T) owner,
) worker.Handler {
	return worker.On(informer, func(change worker.Change[T]) {
		versions := change.Versions()
		if change.Replayed || len(versions) == 2 && asOwner(change.Old) == asOwner(change.New) {
			return
		}
		// The UIDs differ if a relist has folded a delete and a create into one update.
		uids := []types.UID{asOwner(versions[0]).uid, asOwner(versions[len(versions)-1]).uid}
		for _, uid := range slices.Compact(uids) {
			c.enqueueBudgetsOfPods(uid)
			for _, replicaSet := range c.replicaSetsByOwner.ControlledBy(uid) {
				c.enqueueBudgetsOfPods(replicaSet.UID)
			}
		}
	})
}

func (c *Controller) enqueueBudgetsOfPods(controller types.UID) {
	for _, pod := range c.podsByOwner.ControlledBy(controller) {
		c.enqueueBudgetsOf(pod, 0)
	}
}
