package resource

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/consistency"
	"github.com/reeve-k8s/reeve/staging/index"
)

// Store reads a cache as it will be once it has seen the writes made through
// the store, so that a sync neither waits for them nor repeats them. Only one
// goroutine at a time may use a key, as a work queue ensures.
type Store[T Object] struct {
	*Handle[T]
	writes *consistency.Tracker

	mu      sync.Mutex
	written map[cache.ObjectName]T
	deleted map[cache.ObjectName]types.UID
}

// NewStore returns a store over handle.
func NewStore[T Object](handle *Handle[T]) *Store[T] {
	return &Store[T]{
		Handle:  handle,
		writes:  consistency.NewTracker(handle.Informer.GetStore()),
		written: map[cache.ObjectName]T{},
		deleted: map[cache.ObjectName]types.UID{},
	}
}

// Get returns the object under key, which the caller must not change, or nil.
func (s *Store[T]) Get(key cache.ObjectName) T {
	visible := s.writes.Visible(key)
	obj, found := index.Get(s.Informer, key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if visible {
		delete(s.written, key)
	} else {
		obj, found = s.written[key]
	}
	if uid, pending := s.deleted[key]; pending && found && obj.GetUID() == uid && obj.GetDeletionTimestamp() == nil {
		var none T
		return none
	}
	delete(s.deleted, key)
	return obj
}

// Forget drops what the store remembers of key.
func (s *Store[T]) Forget(key cache.ObjectName) {
	s.writes.Forget(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.written, key)
	delete(s.deleted, key)
}

// Create creates obj.
func (s *Store[T]) Create(ctx context.Context, obj T) (T, error) {
	return s.Remember(s.Client(obj.GetNamespace()).Create(ctx, obj, metav1.CreateOptions{}))
}

// Update is the handle's, and remembers the result.
func (s *Store[T]) Update(ctx context.Context, old, edited T, subresource ...string) (T, error) {
	return s.Remember(s.Handle.Update(ctx, old, edited, subresource...))
}

// Patch sends a JSON merge patch.
func (s *Store[T]) Patch(ctx context.Context, key cache.ObjectName, patch []byte, subresource ...string) (T, error) {
	return s.Remember(s.Client(key.Namespace).Patch(ctx, key.Name, types.MergePatchType, patch, metav1.PatchOptions{}, subresource...))
}

// Delete is the handle's, and remembers the result.
func (s *Store[T]) Delete(ctx context.Context, obj T) error {
	if err := s.Handle.Delete(ctx, obj); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deleted[cache.MetaObjectToName(obj)] = obj.GetUID()
	return nil
}

// Refresh reads key live. Get answers with nothing older from then on.
func (s *Store[T]) Refresh(ctx context.Context, key cache.ObjectName) (T, error) {
	return s.Remember(s.GetLive(ctx, key))
}

// Remember takes, and passes on, the results of a request that went through another client.
func (s *Store[T]) Remember(obj T, err error) (T, error) {
	if err != nil {
		var none T // a generated client returns an empty object
		return none, err
	}
	obj.SetManagedFields(nil) // as in the cache
	key := cache.MetaObjectToName(obj)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written[key] = obj
	s.writes.Expect(key, obj.GetResourceVersion())
	return obj, nil
}
