package informer

import (
	"fmt"
	"time"

	"k8s.io/client-go/tools/cache"
)

// event is freed once every reader has passed it. The last of the list is always empty, and is where readers wait.
type event struct {
	// old is nil for a new object, and current for a deleted one.
	old, current any
	// firstList, if set, stands for the addition of all its objects.
	firstList *[]any
	next      *event
}

// reader calls one handler, at its own pace. It is that handler's registration.
type reader struct {
	milestone
	informer *Informer
	handler  cache.ResourceEventHandler
	// The informer's lock guards these two. position is the next event to deliver.
	position *event
	removed  bool
	exited   chan struct{}
}

// AddEventHandler has handler hear of all that is cached, and then of each change.
func (i *Informer) AddEventHandler(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	i.grown.L.Lock()
	defer i.grown.L.Unlock()
	if i.stopped {
		return nil, errStopped
	}
	r := &reader{
		milestone: newMilestone(i.synced.name), informer: i, handler: handler,
		position: i.tail, exited: make(chan struct{}),
	}
	if i.HasSynced() {
		r.position = &event{firstList: new(i.config.Indexer.List()), next: i.tail}
	}
	go r.run()
	return r, nil
}

// AddEventHandlerWithOptions ignores the options.
func (i *Informer) AddEventHandlerWithOptions(
	handler cache.ResourceEventHandler, _ cache.HandlerOptions,
) (cache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandler(handler)
}

// AddEventHandlerWithResyncPeriod ignores the period.
func (i *Informer) AddEventHandlerWithResyncPeriod(
	handler cache.ResourceEventHandler, _ time.Duration,
) (cache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandler(handler)
}

// RemoveEventHandler does not wait for a call that is under way. cache.ShutDownEventHandler does.
func (i *Informer) RemoveEventHandler(registration cache.ResourceEventHandlerRegistration) error {
	r, ours := registration.(*reader)
	if !ours || r.informer != i {
		return fmt.Errorf("%T is not a registration of this informer", registration)
	}
	i.grown.L.Lock()
	defer i.grown.L.Unlock()
	r.removed = true
	i.grown.Broadcast()
	return nil
}

func (r *reader) run() {
	defer close(r.exited)
	for r.deliver(r.advance()) {
	}
}

// advance waits for the next event. It returns nil once the handler is removed, or has heard a stopped informer out.
func (r *reader) advance() *event {
	r.informer.grown.L.Lock()
	defer r.informer.grown.L.Unlock()
	for r.position.next == nil && !r.removed && !r.informer.stopped {
		r.informer.grown.Wait()
	}
	e := r.position
	if e.next == nil || r.removed {
		r.position = nil // or it would hold every later event
		return nil
	}
	r.position = e.next
	return e
}

func (r *reader) deliver(e *event) (more bool) {
	switch {
	case e == nil:
		return false
	case e.firstList != nil:
		for _, obj := range *e.firstList {
			r.handler.OnAdd(obj, true)
		}
		close(r.reached)
	case e.old == nil:
		r.handler.OnAdd(e.current, false)
	case e.current == nil:
		r.handler.OnDelete(e.old)
	default:
		r.handler.OnUpdate(e.old, e.current)
	}
	return true
}

// ShutdownChan is for cache.ShutDownEventHandler.
func (r *reader) ShutdownChan() <-chan struct{} { return r.exited }
