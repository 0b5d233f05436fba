package garbagecollector

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/metacache"
)

// ownerRecheck is when a dependent is looked at again whose owner lives but is in no cache, so that no event may come.
const ownerRecheck = 30 * time.Second

// syncDelete deals with an object as a dependent, or as an owner that is being deleted in the foreground.
func (c *Controller) syncDelete(ctx context.Context, key cache.ObjectName) error {
	c.held.forget(key)
	caches := c.config.Caches.Snapshot()
	obj, found := lookUp(caches, key)
	if found && awaits(obj, metav1.FinalizerDeleteDependents) {
		return c.finishForeground(ctx, caches, obj)
	}
	c.foreground.forget(key)
	if !found || obj.GetDeletionTimestamp() != nil ||
		c.config.Spares != nil && c.config.Spares(obj.cache.GroupResource(), cache.MetaObjectToName(obj)) {
		return nil
	}
	return c.collect(ctx, caches, obj)
}

func (c *Controller) collect(ctx context.Context, caches *metacache.Snapshot, obj object) error {
	owners := ownersOf(caches, obj)
	if allLive(owners) {
		return nil
	}
	if !obj.cache.Ready() {
		c.hold(caches, obj.key(), obj.cache.GroupVersionKind())
		return nil
	}

	o := observed{object: obj}
	for _, owner := range owners {
		state, err := c.confirm(ctx, caches, obj, owner)
		if err != nil || state == ownerUnknown {
			return err
		}
		o.owners = append(o.owners, state)
	}
	if slices.Contains(o.owners, ownerWaiting) {
		// Whether it has dependents decides the policy, and a cache that is being filled may have some.
		if slices.ContainsFunc(caches.Caches, isFilling) {
			c.deleteQueue.AddAfter(obj.key(), longestPoll)
			return nil
		}
		o.dependents = dependentsOf(caches, obj.GetUID())
	}
	return c.apply(ctx, obj, plan(o))
}

func ownersOf(caches *metacache.Snapshot, obj metav1.Object) []owner {
	var owners []owner
	for _, ref := range obj.GetOwnerReferences() {
		owners = append(owners, resolve(caches, obj.GetNamespace(), ref))
	}
	return owners
}

// allLive means that there is nothing to do until an event about one of the owners.
func allLive(owners []owner) bool {
	return !slices.ContainsFunc(owners, func(o owner) bool { return o.cached != ownerLive })
}

func isFilling(c *metacache.Cache) bool {
	return !c.Ready() && c.Err == nil && time.Since(c.UnreadySince) < cacheTimeout
}

// confirm returns the state of one of obj's owners on the server. It sees to it that obj is synced again
// where that may change with no event.
func (c *Controller) confirm(ctx context.Context, caches *metacache.Snapshot, obj object, o owner) (ownerState, error) {
	if o.resource.Namespaced && obj.GetNamespace() == "" {
		c.warnOfNamespace(obj, o)
		return ownerUnknown, nil
	}
	a, err := c.owners.read(ctx, o)
	switch {
	case err != nil:
		return ownerUnknown, err
	case a.state == ownerUnknown:
		if !available(caches, o.kind) {
			c.hold(caches, obj.key(), o.kind)
		}
		if o.cache == nil || o.cache.Ready() {
			klog.FromContext(ctx).Info("Not collecting an object, since its owner cannot be looked up", "owner", o.String())
		}
	case a.state == ownerAbsent:
		if deleted, found := c.orphaned.Get(o.uid); found && !obj.GetCreationTimestamp().After(deleted.(time.Time)) {
			return ownerOrphaned, nil
		}
		if a.elsewhere {
			c.warnOfNamespace(obj, o)
		}
	case a.state != o.cached:
		c.deleteQueue.AddAfter(obj.key(), ownerRecheck)
		if a.state == ownerWaiting && o.cache != nil {
			return ownerUnknown, nil // until the cache shows that too, it would hide a cycle
		}
	}
	return a.state, nil
}

func (c *Controller) warnOfNamespace(obj object, o owner) {
	c.config.Recorder.Eventf(obj.reference(), corev1.EventTypeWarning, "OwnerRefInvalidNamespace",
		"ownerRef %s does not exist in namespace %q", o, obj.GetNamespace())
}

func (o object) reference() *corev1.ObjectReference {
	return &corev1.ObjectReference{
		APIVersion: o.cache.GroupVersion().String(), Kind: o.cache.Kind,
		Namespace: o.GetNamespace(), Name: o.GetName(), UID: o.GetUID(),
	}
}
