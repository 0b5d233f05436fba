package throttle

import (
	"net/http"
	"sync"

	"github.com/reeve-k8s/reeve/staging/internal/gate"
)

// mostInFlight is enough to keep an API server busy. Further requests would only queue there, ahead of everyone else's.
const mostInFlight = 64

// InFlight lets each namespace have only so many requests under way, through all the transports that it wraps.
// A request counts for the namespace of its sync's key, if that has one. The zero value is ready to use.
type InFlight struct {
	mu     sync.Mutex
	shares map[string]*share
}

type share struct {
	slots chan struct{}
	// requests hold a slot, or wait for one.
	requests int
}

// Wrap returns a transport in which a request waits for its turn.
func (f *InFlight) Wrap(next http.RoundTripper) http.RoundTripper {
	return transport{inFlight: f, next: next}
}

func (f *InFlight) join(namespace string) (slots chan struct{}, leave func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.shares[namespace]
	if s == nil {
		if f.shares == nil {
			f.shares = map[string]*share{}
		}
		s = &share{slots: make(chan struct{}, mostInFlight)}
		f.shares[namespace] = s
	}
	s.requests++
	return s.slots, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if s.requests--; s.requests == 0 {
			delete(f.shares, namespace)
		}
	}
}

type transport struct {
	inFlight *InFlight
	next     http.RoundTripper
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	if namespace := gate.KeyOf(ctx).Namespace; namespace != "" {
		slots, leave := t.inFlight.join(namespace)
		defer leave()
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
		case <-ctx.Done():
			if req.Body != nil {
				_ = req.Body.Close() // a RoundTripper must, even when it fails
			}
			return nil, ctx.Err()
		}
	}
	return t.next.RoundTrip(req)
}

func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }
