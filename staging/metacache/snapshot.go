package metacache

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
)

// Resource is a resource in one version.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
}

// GroupVersionKind returns the kind of the resource's objects.
func (r Resource) GroupVersionKind() schema.GroupVersionKind {
	return r.GroupVersion().WithKind(r.Kind)
}

// Snapshot says which resources were served at one time, and which of their caches were ready.
// That does not change. The objects in the caches do.
type Snapshot struct {
	// Caches has one for each wanted resource.
	Caches []*Cache

	byResource map[schema.GroupResource]*Cache
	mapper     meta.RESTMapper
	// resolved remembers the mapper's answers, each of which takes a search of all groups.
	resolved sync.Map
}

// Cache returns nil for a resource that is not served, or not wanted.
func (s *Snapshot) Cache(resource schema.GroupResource) *Cache { return s.byResource[resource] }

// Resolve returns the resource that serves a kind in just that version.
func (s *Snapshot) Resolve(kind schema.GroupVersionKind) (resource Resource, served bool) {
	if known, found := s.resolved.Load(kind); found {
		return known.(Resource), true
	}
	mapping, err := s.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return Resource{}, false
	}
	resource = Resource{
		GroupVersionResource: mapping.Resource,
		Kind:                 kind.Kind,
		Namespaced:           mapping.Scope.Name() == meta.RESTScopeNameNamespace,
	}
	s.resolved.Store(kind, resource)
	return resource, true
}

// Cache holds the objects of one resource. Of each, only the name, namespace, UID, resource version,
// creation and deletion time, owners and finalizers are sure to be there.
type Cache struct {
	Resource
	// Err says why the cache cannot be filled or kept current. It keeps the objects that it had.
	Err error
	// UnreadySince is zero if the cache is ready.
	UnreadySince time.Time

	// informer is nil until the cache is filled.
	informer *informers.Cache
}

// Ready reports whether the cache is filled, and is not failing.
func (c *Cache) Ready() bool { return c.informer != nil && c.Err == nil }

// Get returns an object, or nil.
func (c *Cache) Get(name cache.ObjectName) metav1.Object {
	if c.informer == nil {
		return nil
	}
	item, _, _ := c.informer.GetStore().GetByKey(name.String()) // an informer's store cannot fail
	obj, _ := item.(metav1.Object)
	return obj
}

// ByIndex looks a value up in one of the Subscriber's indexes.
func (c *Cache) ByIndex(index, value string) []metav1.Object {
	if c.informer == nil {
		return nil
	}
	items, _ := c.informer.GetIndexer().ByIndex(index, value) // a cache is not used until it has the indexes
	objects := make([]metav1.Object, len(items))
	for i, item := range items {
		objects[i] = item.(metav1.Object)
	}
	return objects
}

// Shows reports whether the cache is known to show all that anybody wrote before a time, which must have passed.
// If not, it starts a catch-up: ask again later.
func (c *Cache) Shows(at time.Time) bool {
	if !c.Ready() {
		return false
	}
	floor := informers.Floor{At: at}
	c.informer.Pursue(floor)
	return c.informer.Reached(floor)
}

// CaughtUp is Shows for the time at which the cache's watch was last broken.
func (c *Cache) CaughtUp() bool { return c.Ready() && c.Shows(c.informer.Gap().At) }
