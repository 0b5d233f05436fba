package fanout

import (
	"sync"

	"k8s.io/client-go/tools/cache"
)

// event is freed once every reader has passed it.
type event struct {
	// deliver is nil for the mark after the replay.
	deliver func(cache.ResourceEventHandler)
	next    *event
}

// stream is what one registration with client-go is sent.
type stream struct {
	registration cache.ResourceEventHandlerRegistration
	closed       chan struct{}
	// readers is guarded by the Informer.
	readers int

	// grown guards tail, each event's next, and each reader's stopped.
	grown sync.Cond
	tail  *event
}

func openStream(informer cache.SharedInformer) (s *stream, head *event, err error) {
	head = &event{}
	s = &stream{closed: make(chan struct{}), grown: sync.Cond{L: new(sync.Mutex)}, tail: head}
	if s.registration, err = informer.AddEventHandler(s); err != nil {
		return nil, nil, err
	}
	go func() {
		select {
		case <-s.registration.HasSyncedChecker().Done():
			s.append(nil)
		case <-s.closed:
		}
	}()
	return s, head, nil
}

func (s *stream) OnAdd(obj any, replayed bool) {
	s.append(func(h cache.ResourceEventHandler) { h.OnAdd(obj, replayed) })
}

func (s *stream) OnUpdate(old, obj any) {
	s.append(func(h cache.ResourceEventHandler) { h.OnUpdate(old, obj) })
}

func (s *stream) OnDelete(obj any) {
	s.append(func(h cache.ResourceEventHandler) { h.OnDelete(obj) })
}

func (s *stream) append(deliver func(cache.ResourceEventHandler)) {
	s.grown.L.Lock()
	defer s.grown.L.Unlock()
	s.tail.next = &event{deliver: deliver}
	s.tail = s.tail.next
	s.grown.Broadcast()
}

// reader calls one handler, at its own pace. It is that handler's registration.
type reader struct {
	stream         *stream
	position       *event
	stopped        bool
	synced, exited chan struct{}
}

func startReader(s *stream, head *event, handler cache.ResourceEventHandler) *reader {
	r := &reader{stream: s, position: head, synced: make(chan struct{}), exited: make(chan struct{})}
	go func() {
		defer close(r.exited)
		for r.advance() {
			if deliver := r.position.deliver; deliver != nil {
				deliver(handler)
			} else {
				close(r.synced)
			}
		}
	}()
	return r
}

// advance waits for the next event, and returns false once the reader is stopped.
func (r *reader) advance() bool {
	r.stream.grown.L.Lock()
	defer r.stream.grown.L.Unlock()
	for r.position.next == nil && !r.stopped {
		r.stream.grown.Wait()
	}
	if r.position = r.position.next; r.stopped {
		r.position = nil // or it would hold every later event
	}
	return !r.stopped
}

// stop reports whether the reader was still running.
func (r *reader) stop() (wasRunning bool) {
	r.stream.grown.L.Lock()
	defer r.stream.grown.L.Unlock()
	wasRunning, r.stopped = !r.stopped, true
	r.stream.grown.Broadcast()
	return wasRunning
}

func (r *reader) HasSynced() bool                     { return cache.IsDone(r) }
func (r *reader) HasSyncedChecker() cache.DoneChecker { return r }
func (r *reader) Name() string                        { return r.stream.registration.HasSyncedChecker().Name() }
func (r *reader) Done() <-chan struct{}               { return r.synced }

// ShutdownChan is for cache.ShutDownEventHandler.
func (r *reader) ShutdownChan() <-chan struct{} { return r.exited }
