// Package fanout lets the handlers of an informer share one queue of events.
//
// client-go gives each handler a buffer of its own, which grows to hold the whole
// cache when that is replayed, and never shrinks. Handlers that are added while the
// cache stands still would be sent the same events, so here they read one linked list.
package fanout

import (
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"
)

// joinPeriod is how long the start of a list is kept for further handlers. Controllers start together.
const joinPeriod = 2 * time.Second

// Informer behaves as the informer that it wraps, but does not resync.
type Informer struct {
	cache.SharedIndexInformer

	mu sync.Mutex
	// newest can be joined at head, for as long as the store has this version.
	newest  *stream
	head    *event
	version string
}

// AddEventHandler implements cache.SharedInformer.
func (i *Informer) AddEventHandler(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandlerWithOptions(handler, cache.HandlerOptions{})
}

// AddEventHandlerWithOptions implements cache.SharedInformer. It ignores the options.
func (i *Informer) AddEventHandlerWithOptions(
	handler cache.ResourceEventHandler, _ cache.HandlerOptions,
) (cache.ResourceEventHandlerRegistration, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if version := i.GetStore().LastStoreSyncResourceVersion(); i.newest == nil || version != i.version || i.IsStopped() {
		s, head, err := openStream(i.SharedIndexInformer)
		if err != nil {
			return nil, err
		}
		i.newest, i.head, i.version = s, head, version
		time.AfterFunc(joinPeriod, func() {
			i.mu.Lock()
			defer i.mu.Unlock()
			i.closeToNewcomers(s)
		})
	}
	i.newest.readers++
	return startReader(i.newest, i.head, handler), nil
}

// RemoveEventHandler implements cache.SharedInformer.
func (i *Informer) RemoveEventHandler(registration cache.ResourceEventHandlerRegistration) error {
	r, shared := registration.(*reader)
	if !shared {
		return i.SharedIndexInformer.RemoveEventHandler(registration)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if !r.stop() {
		return nil
	}
	if r.stream.readers--; r.stream.readers > 0 {
		return nil
	}
	i.closeToNewcomers(r.stream)
	close(r.stream.closed)
	return i.SharedIndexInformer.RemoveEventHandler(r.stream.registration)
}

func (i *Informer) closeToNewcomers(s *stream) {
	if i.newest == s {
		i.newest, i.head = nil, nil
	}
}
