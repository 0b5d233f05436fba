// Package metacache gives a controller the metadata of every resource that the API server serves. It reads another
// controller's cache of a resource where there is one, and watches metadata for the rest. Each cache comes and goes
// with discovery, and is ready or failing by itself, while the controller keeps running.
package metacache

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/internal/catalog"
	"github.com/reeve-k8s/reeve/staging/internal/gate"
	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/internal/notify"
	"github.com/reeve-k8s/reeve/staging/internal/state"
)

// Event is a change to one object. Old is nil for a new object, and New for a deleted one.
// When a cache is filled or replaced, each of its objects comes as a new one.
type Event struct {
	Resource Resource
	Old, New metav1.Object
	// Inferred marks a deletion that no watch has reported: the object is just no longer listed, or its resource served.
	Inferred bool
}

// Subscriber is what a controller wants of a Set. Its functions must only filter and enqueue.
type Subscriber struct {
	// Wants chooses among the resources that can be listed and watched.
	Wants func(metav1.APIResource) bool
	// Indexers are added to each cache.
	Indexers cache.Indexers
	// OnEvent is called for several resources at once.
	OnEvent func(Event)
	// OnSnapshot is called when Snapshot has a new answer. At first, old has no caches.
	OnSnapshot func(old, current *Snapshot)
}

// Set is one controller's caches of all resources.
type Set struct {
	catalog   *catalog.Catalog
	informers *informers.Set
	client    Client
	changes   *notify.Signal

	current atomic.Pointer[Snapshot]
}

// New is for the manager. A start function gets a Set from its ControllerContext.
func New(catalog *catalog.Catalog, shared *informers.Set, client Client, changes *notify.Signal) *Set {
	s := &Set{catalog: catalog, informers: shared, client: client, changes: changes}
	s.current.Store(&Snapshot{})
	return s
}

// Snapshot returns the newest one. It may be used from the Subscriber's first call on.
func (s *Set) Snapshot() *Snapshot { return s.current.Load() }

// Run keeps the caches until ctx ends, or OnEvent panics. It is one of the Sources of a worker.Loop.
func (s *Set) Run(ctx context.Context, subscriber Subscriber) error {
	r := &run{
		Set: s, subscriber: subscriber, floors: gate.FloorsFrom(ctx), resources: map[schema.GroupResource]*followed{},
	}
	ctx, r.fail = context.WithCancelCause(ctx)
	defer r.stop()
	s.changes.Wait(ctx, func() bool {
		r.update(ctx)
		return false
	})
	return context.Cause(ctx)
}

// run is the state of Run. Only its goroutine changes it.
type run struct {
	*Set
	subscriber Subscriber
	floors     *gate.Floors
	fail       context.CancelCauseFunc
	feeds      sync.WaitGroup

	picture   catalog.Picture
	resources map[schema.GroupResource]*followed
}

// followed is one wanted resource.
type followed struct {
	resource Resource
	// active is the feed that is read. next takes its place once it is filled. Either may be nil.
	active, next *feed
	// shown is what the latest snapshot says of it.
	shown *Cache
}

func (r *run) stop() {
	r.fail(nil)
	for _, f := range r.resources {
		f.active.retire()
		f.next.retire()
	}
	r.feeds.Wait()
}

// update brings the caches in line with discovery, and with the caches that other controllers have.
func (r *run) update(ctx context.Context) {
	picture := r.catalog.Picture()
	changed := picture != r.picture
	if changed {
		r.picture = picture
		r.discover()
	}
	published := make(chan struct{})
	defer close(published)
	lendable := r.informers.Lendable()
	for name, f := range r.resources {
		r.chooseFeed(ctx, f, lendable[name])
		if f.next != nil && f.next.filled.Load() {
			r.activate(ctx, f, published)
		}
		changed = f.show() || changed
	}
	if changed {
		r.publish(ctx)
	}
}

func (r *run) discover() {
	served := r.picture.Preferred()
	for name, resource := range served {
		if !slices.Contains(resource.Verbs, "list") || !slices.Contains(resource.Verbs, "watch") ||
			!r.subscriber.Wants(resource) {
			delete(served, name)
			continue
		}
		if r.resources[name] == nil {
			r.resources[name] = &followed{}
		}
		r.resources[name].resource = Resource{
			GroupVersionResource: name.WithVersion(resource.Version), Kind: resource.Kind, Namespaced: resource.Namespaced,
		}
	}
	for name, f := range r.resources {
		if _, stays := served[name]; !stays {
			f.active.retire()
			f.next.retire()
			r.floors.Follow(name, nil)
			delete(r.resources, name)
		}
	}
}

// chooseFeed starts the feed that the resource should have, unless it has. lent is nil if nobody else caches it.
func (r *run) chooseFeed(ctx context.Context, f *followed, lent *informers.Cache) {
	own := metadataKey(f.resource.GroupVersionResource)
	suits := func(feed *feed) bool {
		return feed != nil && feed.resource == f.resource && (feed.cache == lent || lent == nil && feed.cache.Key() == own)
	}
	if suits(f.next) {
		return
	}
	f.next.retire()
	if f.next = nil; suits(f.active) {
		return
	}
	scope, source := r.informers.NewScope(), lent
	if lent == nil || !scope.Borrow(lent) {
		build := func(cache.Store) informers.Source { return newSource(r.client, own.Resource) }
		source = scope.Isolated(own, r.client, build)
	}
	scope.Start()
	f.next = r.startFeed(ctx, f.resource, scope, source)
}

// activate subscribes before the snapshot shows the cache, or a sync could see an object whose deletion is then missed.
// The events wait until it does, or their syncs would not find the objects.
func (r *run) activate(ctx context.Context, f *followed, published <-chan struct{}) {
	if err := f.next.subscribe(ctx, published); err != nil {
		return // all caches have been discarded, and the controller is about to be restarted
	}
	f.active.retire()
	f.active, f.next = f.next, nil
	r.floors.Follow(f.resource.GroupResource(), f.active.cache)
}

// show updates shown, and reports whether it had to.
func (f *followed) show() bool {
	old, now := f.shown, &Cache{Resource: f.resource}
	if f.active != nil {
		now.informer, now.Err = f.active.cache, f.active.cache.Err()
	} else {
		now.Err = f.next.cache.Err()
	}
	if old != nil && old.Resource == now.Resource && old.informer == now.informer && (old.Err == nil) == (now.Err == nil) {
		return false
	}
	switch {
	case now.Ready():
	case old == nil || old.Ready():
		now.UnreadySince = time.Now()
	default:
		now.UnreadySince = old.UnreadySince
	}
	f.shown = now
	return true
}

func (r *run) publish(ctx context.Context) {
	snapshot := &Snapshot{mapper: r.picture.Mapper(), byResource: make(map[schema.GroupResource]*Cache, len(r.resources))}
	var forbidden error
	for name, f := range r.resources {
		snapshot.Caches, snapshot.byResource[name] = append(snapshot.Caches, f.shown), f.shown
		if apierrors.IsForbidden(f.shown.Err) {
			forbidden = f.shown.Err
		}
	}
	// A resource that is down is no fault of the controller's. A missing right is, and a shadow must not claim to agree.
	state.FromContext(ctx).Report("metadata caches", forbidden)
	r.subscriber.OnSnapshot(r.current.Swap(snapshot), snapshot)
}
