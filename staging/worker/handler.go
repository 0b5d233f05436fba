package worker

import (
	"fmt"

	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/internal/panics"
)

// Handler is an event handler with the informer that it listens to.
type Handler struct {
	informer cache.SharedInformer
	events   cache.ResourceEventHandler
	// replayed is set for an optional handler.
	replayed func()
}

// Optional returns a handler for which the workers do not wait. replayed is called once it has seen all that is cached.
func (h Handler) Optional(replayed func()) Handler {
	h.replayed = replayed
	return h
}

// Change is one event. Old is nil for a new object, and New for a deleted one.
type Change[T cache.Object] struct {
	Old, New T
	// Replayed marks an object that was already cached when the loop started.
	Replayed bool
}

// Versions returns those of Old and New that exist.
func (c Change[T]) Versions() []T {
	var none T
	switch none {
	case c.Old:
		return []T{c.New}
	case c.New:
		return []T{c.Old}
	}
	return []T{c.Old, c.New}
}

// On calls handle for each change that informer sees. It must only filter and enqueue.
func On[T cache.Object](informer cache.TypedSharedIndexInformer[T], handle func(Change[T])) Handler {
	return Handler{informer: informer, events: cache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    func(obj any, replayed bool) { handle(Change[T]{New: obj.(T), Replayed: replayed}) },
		UpdateFunc: func(old, obj any) { handle(Change[T]{Old: old.(T), New: obj.(T)}) },
		DeleteFunc: func(obj any) {
			if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
				obj = tombstone.Obj
			}
			// An empty tombstone stands for an object that no handler ever saw.
			if old, ok := obj.(T); ok {
				handle(Change[T]{Old: old})
			}
		},
	}}
}

// Enqueue adds to queue the key of each object of informer that changes.
func Enqueue[T cache.Object](informer cache.TypedSharedIndexInformer[T], queue *Queue) Handler {
	return On(informer, func(change Change[T]) {
		obj := change.Versions()[0]
		queue.Add(cache.NewObjectName(obj.GetNamespace(), obj.GetName()))
	})
}

// containedHandler catches the panics with which client-go would end the process.
type containedHandler struct {
	handler cache.ResourceEventHandler
	logger  klog.Logger
	fail    func(error)
}

func (h containedHandler) OnAdd(obj any, replayed bool) {
	h.contain(func() { h.handler.OnAdd(obj, replayed) })
}

func (h containedHandler) OnUpdate(old, obj any) {
	h.contain(func() { h.handler.OnUpdate(old, obj) })
}

func (h containedHandler) OnDelete(obj any) {
	h.contain(func() { h.handler.OnDelete(obj) })
}

func (h containedHandler) contain(handle func()) {
	if err := panics.Catch(h.logger, func() error { handle(); return nil }); err != nil {
		h.fail(fmt.Errorf("event handler: %w", err))
	}
}
