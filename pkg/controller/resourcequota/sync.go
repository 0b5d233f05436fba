package resourcequota

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// catchUpPoll is how often a surplus that is due asks whether its cache has caught up.
const catchUpPoll = 500 * time.Millisecond

// update is the outcome of planning one quota.
type update struct {
	used corev1.ResourceList
	// released is what used has taken from each entry's releases.
	released     corev1.ResourceList
	recheckAfter time.Duration
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	object, tracked := c.lookUp(key)
	if object == nil {
		return nil
	}
	tracked.syncing.Lock()
	defer tracked.syncing.Unlock()
	next := c.plan(object, tracked)
	if next.recheckAfter > 0 {
		c.primary.AddAfter(key, next.recheckAfter)
	}
	if quota.Equals(object.Status.Hard, object.Spec.Hard) && quota.Equals(object.Status.Used, next.used) {
		return nil
	}

	object = object.DeepCopy()
	object.Status = corev1.ResourceQuotaStatus{Hard: object.Spec.Hard, Used: next.used}
	_, err := c.config.Client.ResourceQuotas(key.Namespace).UpdateStatus(ctx, object, metav1.UpdateOptions{})
	// To release something twice would cancel another object's charge, so a write that may have landed counts.
	if err == nil || failure.MayHaveLanded(err) {
		c.recordWrite(tracked, next)
	}
	if err != nil && !failure.Gone(err, key.Name) { // a change brings the key back
		return fmt.Errorf("updating the status: %w", err)
	}
	return nil
}

// lookUp returns a quota and its record, or forgets one that has gone.
func (c *Controller) lookUp(key cache.ObjectName) (*corev1.ResourceQuota, *trackedQuota) {
	c.mu.Lock()
	defer c.mu.Unlock()
	usage := c.usageIn(key.Namespace)
	if object, found := index.Get(c.config.Quotas, key); found {
		return object, usage.track(object)
	}
	if delete(usage.quotas, key.Name); usage.empty() {
		delete(c.namespaces, key.Namespace)
	}
	return nil, nil
}

func (c *Controller) plan(object *corev1.ResourceQuota, tracked *trackedQuota) update {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.config.Clock.Now()
	next := update{used: corev1.ResourceList{}, released: corev1.ResourceList{}}
	counts, behind := c.count(object)
	if behind {
		next.recheckAfter = catchUpPoll
	}
	for key := range object.Spec.Hard {
		stored, isStored := object.Status.Used[key]
		counted, isCounted := counts[key]
		entry := tracked.entries[key]
		if !isCounted || entry == nil {
			// Unknown is not zero. While the key is missing, admission refuses what needs it.
			if isStored {
				next.used[key] = stored
			}
			continue
		}
		used, due := entry.plan(stored, counted, now, c.config.SyncPeriod,
			func(at time.Time) bool { return c.shows(tracked, key, at, now) })
		next.used[key], next.released[key] = used, entry.released
		if !due.IsZero() {
			next.recheckAfter = worker.Sooner(next.recheckAfter, max(due.Sub(now), catchUpPoll))
		}
	}
	return next
}

// shows reports whether the count of a key includes all that was stored before a time. A cache that has just
// caught up may have events on their way to the running sums, so it must have done so a poll ago. It needs the lock.
func (c *Controller) shows(tracked *trackedQuota, key corev1.ResourceName, at, now time.Time) bool {
	for _, resource := range c.inputsOf(key) {
		if objects := c.config.Caches.Snapshot().Cache(resource); objects == nil || !objects.Shows(at) {
			return false
		}
	}
	entry := tracked.entries[key]
	if entry.caughtUp.Before(at) {
		entry.caughtUp = now
	}
	return now.Sub(entry.caughtUp) >= catchUpPoll
}

func (c *Controller) recordWrite(tracked *trackedQuota, written update) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, released := range written.released {
		if entry := tracked.entries[key]; entry != nil {
			entry.wrote(written.used[key], released)
		}
	}
}
