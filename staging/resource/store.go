package resource

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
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

// GetLive asks the API server.
func (s *Store[T]) GetLive(ctx context.Context, key cache.ObjectName) (T, error) {
	return s.Client(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
}

// Create creates obj.
func (s *Store[T]) Create(ctx context.Context, obj T) (T, error) {
	return s.remember(s.Client(obj.GetNamespace()).Create(ctx, obj, metav1.CreateOptions{}))
}

// Update changes old into edited, and fails with a conflict unless old is still
// current. It sends only the difference, so that fields which T lacks are kept.
func (s *Store[T]) Update(ctx context.Context, old, edited T, subresource ...string) (T, error) {
	patch, err := difference(old, edited)
	if err != nil {
		var none T
		return none, fmt.Errorf("making a patch: %w", err)
	}
	return s.Patch(ctx, cache.MetaObjectToName(old), patch, subresource...)
}

func difference[T Object](old, edited T) ([]byte, error) {
	// Without its version in the old object, the patch carries it as a precondition.
	unversioned := old.DeepCopyObject().(T)
	unversioned.SetResourceVersion("")
	before, err := json.Marshal(unversioned)
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(edited)
	if err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}

// Patch sends a JSON merge patch.
func (s *Store[T]) Patch(ctx context.Context, key cache.ObjectName, patch []byte, subresource ...string) (T, error) {
	return s.remember(s.Client(key.Namespace).Patch(ctx, key.Name, types.MergePatchType, patch, metav1.PatchOptions{}, subresource...))
}

// Delete deletes exactly this version of obj.
func (s *Store[T]) Delete(ctx context.Context, obj T) error {
	uid, version := obj.GetUID(), obj.GetResourceVersion()
	err := s.Client(obj.GetNamespace()).Delete(ctx, obj.GetName(), metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid, ResourceVersion: &version}})
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deleted[cache.MetaObjectToName(obj)] = uid
	return nil
}

func (s *Store[T]) remember(obj T, err error) (T, error) {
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
