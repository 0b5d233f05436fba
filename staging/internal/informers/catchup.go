package informers

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/klog/v2"
)

// A catch-up proves that a cache shows the server's present state. The server's version alone cannot: all resources
// share it, so the cache of a quiet one stays below it. The catch-up finds the resource's last event up to that version,
// and waits for the cache to get there. It only reads metadata, and leaves the informer's own watch alone.

const (
	// pageSize is also the size below which one list is quicker than a bookmark.
	pageSize = 500
	// bookmarkWatchSeconds makes the server send a bookmark at once, since it sends one two seconds before a watch ends.
	bookmarkWatchSeconds = 3
	// arrivalTimeout is when a cache that does not get the events counts as failing.
	arrivalTimeout = 30 * time.Second
	// These limit the catch-ups of one cache, of which a server that fails each write asks for many.
	catchUpsPerSecond, catchUpBurst = 2, 5
	// After a list of many objects, the next waits for so many times as long as that took, and for longestListPause at most.
	listPauseFactor, longestListPause = 10, 30 * time.Second
)

var errNoArrival = fmt.Errorf("its watch has not delivered the server's last write within %s", arrivalTimeout)

func (c *Cache) requestCatchUp(asOf time.Time) {
	p := &c.progress
	p.mu.Lock()
	if asOf.After(p.wantedAsOf) {
		p.wantedAsOf = asOf
	}
	p.mu.Unlock()
	p.wanted.Broadcast()
}

// runCatchUps serves all who wait for this cache, with one catch-up at a time, until ctx ends.
func (c *Cache) runCatchUps(ctx context.Context) {
	p, limiter := &c.progress, flowcontrol.NewTokenBucketRateLimiter(catchUpsPerSecond, catchUpBurst)
	isWanted := func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return !p.asOf.After(p.wantedAsOf)
	}
	for p.wanted.Wait(ctx, isWanted) && c.AwaitWatch(ctx) && limiter.Wait(ctx) == nil {
		began := time.Now()
		version, err := c.catchUp(ctx)
		klog.FromContext(ctx).
			V(2).
			Info("Checked a cache against the server", "cache", c.key, "took", time.Since(began), "err", err)
		if err == nil {
			p.advanceTo(began, version)
		} else {
			err = fmt.Errorf("the cache of %s is behind: %w", c.key.Resource.GroupResource(), err)
		}
		c.set.mu.Lock()
		changed := err != nil || c.catchUpErr != nil
		c.catchUpErr = err
		c.set.mu.Unlock()
		if changed {
			c.set.changes.Broadcast()
		}
	}
}

// catchUp returns a version of the server that is not older than the call, once the cache shows all up to it.
func (c *Cache) catchUp(ctx context.Context) (Revision, error) {
	if len(c.GetStore().ListKeys()) >= pageSize {
		current, err := c.server.currentVersion(ctx, c.key)
		if err != nil {
			return 0, err
		}
		target := ParseRevision(current)
		if last, found := c.lastEventUpTo(ctx, target); found {
			return target, c.awaitArrival(ctx, func() bool { return c.version() >= last })
		}
		// Any later event ends the pause, since it brings the cache past target.
		pause, cancel := context.WithDeadline(ctx, c.nextList)
		defer cancel()
		if target != 0 && c.await(pause, func() bool { return c.version() >= target }, func() {}) {
			return target, nil
		}
		defer func(began time.Time) {
			c.nextList = time.Now().Add(min(listPauseFactor*time.Since(began), longestListPause))
		}(time.Now())
	}
	return c.catchUpByList(ctx)
}

// lastEventUpTo watches from the cache's version until an event or a bookmark passes target. With an etcd older than
// 3.4.31 or 3.5.13 the server cannot learn that a quiet resource has passed it, and the watch ends without an answer.
func (c *Cache) lastEventUpTo(ctx context.Context, target Revision) (last Revision, found bool) {
	if last = c.version(); last >= target {
		return target, target != 0
	}
	ctx, cancel := context.WithTimeout(ctx, 2*bookmarkWatchSeconds*time.Second)
	defer cancel()
	events, err := c.client().Watch(ctx, c.filtered(metav1.ListOptions{
		ResourceVersion: last.String(), AllowWatchBookmarks: true, TimeoutSeconds: new(int64(bookmarkWatchSeconds)),
	}))
	if err != nil {
		return 0, false
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		obj, isObject := event.Object.(metav1.Object)
		if !isObject {
			break
		}
		version := ParseRevision(obj.GetResourceVersion())
		if event.Type != watch.Bookmark && version <= target {
			last = version
		}
		if version >= target {
			return last, true
		}
	}
	return 0, false
}

// catchUpByList waits until the cache has the newest listed version, and has dropped each object that the list lacks.
func (c *Cache) catchUpByList(ctx context.Context) (Revision, error) {
	var target, newest Revision
	listed := sets.New[types.UID]()
	pages := pager.New(func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
		page, err := c.client().List(ctx, opts)
		if err == nil {
			target = ParseRevision(page.ResourceVersion)
		}
		return page, err
	})
	pages.PageSize, pages.PageBufferSize = pageSize, 0
	err := pages.EachListItem(ctx, c.filtered(metav1.ListOptions{}), func(obj runtime.Object) error {
		w := lastWriteTo(obj.(metav1.Object))
		newest = max(newest, w.version)
		listed.Insert(w.uid)
		return nil
	})
	if err != nil {
		return 0, err
	}
	var unlisted []Object
	return target, c.awaitArrival(ctx, func() bool {
		if version := c.version(); version >= target || version < max(newest, c.NewestEvent()) {
			return version >= target
		}
		// The store is searched again only when all that the last search found have gone.
		if unlisted = slices.DeleteFunc(unlisted, func(object Object) bool { return !c.holds(object) }); len(unlisted) == 0 {
			unlisted = c.objectsOutside(listed)
		}
		return len(unlisted) == 0
	})
}

func (c *Cache) objectsOutside(uids sets.Set[types.UID]) []Object {
	var objects []Object
	for _, item := range c.GetStore().List() {
		if obj := item.(metav1.Object); !uids.Has(obj.GetUID()) {
			objects = append(objects, Object{ObjectName: cache.MetaObjectToName(obj), UID: obj.GetUID()})
		}
	}
	return objects
}

func (c *Cache) awaitArrival(ctx context.Context, arrived func() bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, arrivalTimeout, errNoArrival)
	defer cancel()
	if !c.await(ctx, arrived, func() {}) {
		return context.Cause(ctx)
	}
	return nil
}

func (c *Cache) client() metadata.ResourceInterface {
	return c.server.Metadata.Resource(c.key.Resource).Namespace(c.key.Filter.Namespace)
}

func (c *Cache) filtered(opts metav1.ListOptions) metav1.ListOptions {
	c.key.Filter.Select(&opts)
	return opts
}
