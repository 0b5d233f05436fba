// Package throttle shares a controller's requests fairly among namespaces.
package throttle

import (
	"context"
	"sync"

	"k8s.io/client-go/util/flowcontrol"

	"github.com/reeve-k8s/reeve/staging/internal/gate"
)

// A token bucket serves requests in the order of their arrival, so one namespace's hundreds would all come before
// another's one. limiter lets only the first request of each namespace wait there, and the rest behind that.
type limiter struct {
	flowcontrol.RateLimiter

	mu sync.Mutex
	// last has, for each namespace with requests that wait, a channel that is closed when the last has gone.
	last map[string]chan struct{}
}

// New returns a token bucket at which namespaces take turns. A request counts for the namespace of its sync's key.
func New(qps float32, burst int) flowcontrol.RateLimiter {
	return &limiter{RateLimiter: flowcontrol.NewTokenBucketRateLimiter(qps, burst), last: map[string]chan struct{}{}}
}

func (l *limiter) Wait(ctx context.Context) error {
	if ctx.Err() == nil && l.TryAccept() {
		return nil
	}
	ahead, leave := l.join(gate.KeyOf(ctx).Namespace)
	defer leave()
	if ahead != nil {
		select {
		case <-ahead:
		case <-ctx.Done():
		}
	}
	return l.RateLimiter.Wait(ctx)
}

func (l *limiter) join(namespace string) (ahead <-chan struct{}, leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	gone := make(chan struct{})
	ahead, l.last[namespace] = l.last[namespace], gone
	return ahead, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if close(gone); l.last[namespace] == gone {
			delete(l.last, namespace)
		}
	}
}
