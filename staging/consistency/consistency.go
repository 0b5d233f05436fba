// Package consistency tells a controller whether its caches have caught up
// with what it knows to have happened.
package consistency

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/tools/cache"
)

// Store is the part of an informer's store that shows its progress. Pass what
// GetStore returns: stores are told apart by identity.
type Store interface {
	LastStoreSyncResourceVersion() string
}

// Baseline holds the version that each cache must reach before it shows all
// that the previous writer did. The manager fills it just before Run. The zero
// value doubts nothing.
type Baseline struct {
	floors floors[Store]
}

// Require doubts store until it has reached resourceVersion.
func (b *Baseline) Require(store Store, resourceVersion string) {
	b.floors.set(store, resourceVersion)
}

// Reached reports whether store shows all that the previous writer did.
func (b *Baseline) Reached(store Store) bool {
	return b.floors.reached(store, store)
}

// Tracker remembers, for each key, a version that the controller has written or
// read live, until one store has caught up with it.
type Tracker struct {
	store  Store
	floors floors[cache.ObjectName]
}

// NewTracker returns a tracker for the resource that store holds.
func NewTracker(store Store) *Tracker {
	return &Tracker{store: store}
}

// Expect records that the sync of key has seen resourceVersion. Of several, the highest counts.
func (t *Tracker) Expect(key cache.ObjectName, resourceVersion string) {
	t.floors.set(key, resourceVersion)
}

// Visible reports whether the store shows all that the sync of key has seen.
// Ask before reading the store.
func (t *Tracker) Visible(key cache.ObjectName) bool {
	return t.floors.reached(key, t.store)
}

// Forget drops the record of a key whose object is gone.
func (t *Tracker) Forget(key cache.ObjectName) {
	t.floors.set(key, "")
}

// floors holds the versions that are still to be reached.
type floors[K comparable] struct {
	mu       sync.Mutex
	versions map[K]string
}

func (f *floors[K]) set(key K, version string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if version == "" {
		delete(f.versions, key)
		return
	}
	if f.versions == nil {
		f.versions = map[K]string{}
	}
	if order, err := resourceversion.CompareResourceVersion(f.versions[key], version); err != nil || order < 0 {
		f.versions[key] = version
	}
}

func (f *floors[K]) reached(key K, store Store) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	floor, pending := f.versions[key]
	if !pending {
		return true
	}
	// A version that cannot be compared is unknown, and unknown is not reached.
	if order, err := resourceversion.CompareResourceVersion(store.LastStoreSyncResourceVersion(), floor); err != nil || order < 0 {
		return false
	}
	delete(f.versions, key)
	return true
}
