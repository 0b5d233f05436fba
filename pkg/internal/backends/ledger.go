package backends

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// ledger holds our writes until the cache shows them. Laid over the cache, they
// let a sync go ahead at once, and neither repeat nor undo the one before.
type ledger[T resource.Object] struct {
	store cache.Store

	mu sync.Mutex
	// pending has the last write to each object, by Service and the object's name.
	pending map[cache.ObjectName]map[string]write[T]
}

// write is an object as the server returned it, or as it was when we deleted it.
type write[T resource.Object] struct {
	obj     T
	deleted bool
}

func newLedger[T resource.Object](store cache.Store) *ledger[T] {
	return &ledger[T]{store: store, pending: map[cache.ObjectName]map[string]write[T]{}}
}

func (l *ledger[T]) record(service cache.ObjectName, w write[T]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending[service] == nil {
		l.pending[service] = map[string]write[T]{}
	}
	l.pending[service][w.obj.GetName()] = w
	l.settle(service) // an update that changed nothing will have no event
}

// over returns a Service's cached objects as they will be after our writes.
func (l *ledger[T]) over(service cache.ObjectName, cached func(cache.ObjectName) []T) []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settle(service) // first: the cache may move on while it is read, but not back
	writes := l.pending[service]
	objects := slices.DeleteFunc(cached(service), func(obj T) bool {
		_, written := writes[obj.GetName()]
		return written
	})
	for _, w := range writes {
		if !w.deleted {
			objects = append(objects, w.obj)
		}
	}
	return objects
}

// explains reports whether change is a write of ours, or older than one.
func (l *ledger[T]) explains(service cache.ObjectName, change worker.Change[T]) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.settle(service)
	var none T
	w, found := l.pending[service][change.Versions()[0].GetName()]
	switch {
	case !found:
		return false
	case change.New == none:
		return w.deleted && w.obj.GetUID() == change.Old.GetUID()
	default:
		return atLeast(w.obj.GetResourceVersion(), change.New.GetResourceVersion())
	}
}

// awaitsArrival reports whether we have written an object that the cache has never held.
func (l *ledger[T]) awaitsArrival(service cache.ObjectName) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range l.pending[service] {
		if _, held := l.cached(w.obj); !held {
			return true
		}
	}
	return false
}

// settle drops the writes that the cache shows.
func (l *ledger[T]) settle(service cache.ObjectName) {
	maps.DeleteFunc(l.pending[service], func(_ string, w write[T]) bool {
		if !atLeast(l.store.LastStoreSyncResourceVersion(), w.obj.GetResourceVersion()) {
			return false
		}
		// A delete returns no version. It shows when the object is gone, or is held by a finalizer.
		obj, held := l.cached(w.obj)
		return !w.deleted || !held || obj.GetDeletionTimestamp() != nil
	})
	if len(l.pending[service]) == 0 {
		delete(l.pending, service)
	}
}

// cached returns the cache's version of exactly this object.
func (l *ledger[T]) cached(obj T) (T, bool) {
	item, _, _ := l.store.GetByKey(cache.MetaObjectToName(obj).String()) // an informer's store cannot fail
	held, found := item.(T)
	return held, found && held.GetUID() == obj.GetUID()
}

func atLeast(version, floor string) bool {
	order, err := resourceversion.CompareResourceVersion(version, floor)
	return err == nil && order >= 0
}
