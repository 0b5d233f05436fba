package garbagecollector

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/metacache"
)

// orphansAtOnce is how many of one owner's dependents are patched side by side.
const orphansAtOnce = 16

// finishForeground has an owner's dependents deleted, and lets it go when none blocks it.
func (c *Controller) finishForeground(ctx context.Context, caches *metacache.Snapshot, owner object) error {
	pass := c.foreground.note(owner, &c.passes)
	blocked := func() bool {
		found := false
		for _, dependent := range dependentsOf(caches, owner.GetUID()) {
			found = found || blocks(dependent, owner)
			if dependent.GetDeletionTimestamp() == nil {
				c.deleteQueue.Add(dependent.key())
			}
		}
		return found
	}
	if blocked() {
		return nil
	}
	// This policy is documented as best effort, so a resource that is failing is not waited for.
	if _, wait := awaitCaches(caches, owner, pass, func(c *metacache.Cache) bool { return c.Err != nil }); wait > 0 {
		c.deleteQueue.AddAfter(owner.key(), wait)
		return nil
	}
	if blocked() { // by a dependent that has only just arrived
		return nil
	}
	return c.removeFinalizer(ctx, owner, metav1.FinalizerDeleteDependents)
}

// syncOrphan takes an owner out of its dependents' references, and then lets it go.
func (c *Controller) syncOrphan(ctx context.Context, key cache.ObjectName) error {
	caches := c.config.Caches.Snapshot()
	owner, found := lookUp(caches, key)
	if !found || !awaits(owner, metav1.FinalizerOrphanDependents) {
		c.orphaning.forget(key)
		return nil
	}
	// A dependent that no cache shows yet would keep its reference, and be collected once the owner has gone.
	// So the caches are checked first, and read afterwards.
	pass := c.orphaning.note(owner, &c.passes)
	skipped, wait := awaitCaches(caches, owner, pass, func(*metacache.Cache) bool { return false })
	if dependents := dependentsOf(caches, owner.GetUID()); wait > 0 || len(dependents) > 0 {
		// A dependent in a cache that is failing keeps the owner too. It is patched when its resource can be listed again.
		reachable := slices.DeleteFunc(slices.Clone(dependents),
			func(dependent object) bool { return !dependent.cache.Ready() })
		if len(reachable) < len(dependents) {
			wait = longestPoll
		}
		// The dependents' events bring the owner back sooner, unless their cache fails first.
		c.orphanQueue.AddAfter(key, cmp.Or(wait, cacheTimeout))
		return c.orphan(ctx, owner, reachable)
	}

	c.orphaned.Add(owner.GetUID(), owner.GetDeletionTimestamp().Time)
	if err := c.removeFinalizer(ctx, owner, metav1.FinalizerOrphanDependents); err != nil {
		c.forgetIfRefused(owner, err)
		return err
	}
	if len(skipped) > 0 {
		c.config.Recorder.Eventf(owner.reference(), corev1.EventTypeWarning, "OrphaningIncomplete",
			"Could not look for dependents among %s", strings.Join(skipped, ", "))
	}
	return nil
}

// forgetIfRefused undoes the record of an orphaning if the owner has changed: a second DELETE may have another policy.
// After any other error the write may have landed.
func (c *Controller) forgetIfRefused(owner object, err error) {
	if apierrors.IsConflict(err) {
		c.orphaned.Remove(owner.GetUID())
	}
}

func (c *Controller) orphan(ctx context.Context, owner object, dependents []object) error {
	if len(dependents) == 0 {
		return nil
	}
	// A live read, since a second DELETE can change the policy, and a reference cannot be put back.
	live, err := c.clientFor(owner).Get(ctx, owner.GetName(), metav1.GetOptions{})
	if err != nil || live.UID != owner.GetUID() || !awaits(live, metav1.FinalizerOrphanDependents) {
		return outcome("reading", owner, err)
	}
	var patches errgroup.Group
	patches.SetLimit(orphansAtOnce)
	for _, dependent := range dependents {
		others := withoutOwner(dependent.GetOwnerReferences(), owner.GetUID())
		patches.Go(func() error { return c.apply(ctx, dependent, action{setReferences: true, references: others}) })
	}
	return patches.Wait()
}

// awaitCaches says how much longer to wait until each cache that can hold the owner's dependents shows the server as
// it was at pass. With no wait left, it names the resources that were given up on.
func awaitCaches(
	caches *metacache.Snapshot, owner object, pass time.Time, skip func(*metacache.Cache) bool,
) (skipped []string, wait time.Duration) {
	waited := time.Since(pass)
	if waited < 0 {
		return nil, -waited
	}
	for _, c := range caches.Caches {
		switch {
		case owner.cache.Namespaced && !c.Namespaced || c.Shows(pass):
		case skip(c) || waited > cacheTimeout || !c.Ready() && time.Since(c.UnreadySince) > cacheTimeout:
			skipped = append(skipped, c.GroupResource().String())
		default:
			wait = min(max(waited/2, shortestPoll), longestPoll)
		}
	}
	slices.Sort(skipped)
	return skipped, wait
}
