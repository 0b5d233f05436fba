package garbagecollector

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/metacache"
)

var syncErrors = metrics.NewCounter(&metrics.CounterOpts{
	Name:           "garbagecollector_controller_resources_sync_error_total",
	Help:           "Times that the garbage collector has become unable to list or watch a resource.",
	StabilityLevel: metrics.ALPHA,
})

func init() {
	legacyregistry.MustRegister(syncErrors)
}

func (c *Controller) objectChanged(event metacache.Event) {
	// Each sight of the state counts, and not just the change to it, which a relist can hide.
	for _, obj := range []metav1.Object{event.Old, event.New} {
		if awaits(obj, metav1.FinalizerDeleteDependents) {
			c.deleteQueue.Add(keyOf(event.Resource, obj))
		}
		if awaits(obj, metav1.FinalizerOrphanDependents) {
			c.orphanQueue.Add(keyOf(event.Resource, obj))
		}
	}
	if before, after := referencesOf(event.Old), referencesOf(event.New); !sameReferences(before, after) {
		for _, ref := range slices.Concat(before, after) {
			c.foreground.dependentChanged(ref.UID)
			c.orphaning.dependentChanged(ref.UID)
		}
		if len(after) > 0 && !allLive(ownersOf(c.config.Caches.Snapshot(), event.New)) {
			c.deleteQueue.Add(keyOf(event.Resource, event.New))
		}
	}
	if event.New == nil {
		c.objectDeleted(event)
	}
}

func (c *Controller) objectDeleted(event metacache.Event) {
	c.held.forget(keyOf(event.Resource, event.Old))
	dependents := dependentsOf(c.config.Caches.Snapshot(), event.Old.GetUID())
	if len(dependents) > 0 && !event.Inferred {
		c.owners.noteDeletion(event.Resource, event.Old)
	}
	for _, dependent := range dependents {
		c.deleteQueue.Add(dependent.key())
	}
}

func referencesOf(obj metav1.Object) []metav1.OwnerReference {
	if obj == nil {
		return nil
	}
	return obj.GetOwnerReferences()
}

func sameReferences(a, b []metav1.OwnerReference) bool {
	return len(a) == len(b) && (len(a) == 0 || reflect.DeepEqual(a, b))
}

func (c *Controller) cachesChanged(logger klog.Logger, old, current *metacache.Snapshot) {
	for _, now := range current.Caches {
		if before := old.Cache(now.GroupResource()); now.Err != nil && (before == nil || before.Err == nil) {
			syncErrors.Inc()
			logger.Error(now.Err, "A resource's objects, and their dependents, are not collected for now",
				"resource", now.GroupResource().String())
		}
	}
	for _, key := range c.held.release(current) {
		c.deleteQueue.Add(key)
	}
}
