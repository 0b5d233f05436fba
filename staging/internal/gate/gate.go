// Package gate is the one door through which controllers' writes leave the
// process.
package gate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

var errNotRunning = errors.New("the controller is not running on this replica")

// Permit says whether this replica may write now.
type Permit interface {
	MayWrite() error
}

// Gate admits the writes of one controller value. It is shut until Open, so
// neither a start function nor a standby can write.
type Gate struct {
	controller string
	permit     atomic.Pointer[Permit]
}

// New returns a shut gate for the named controller.
func New(controller string) *Gate {
	return &Gate{controller: controller}
}

// Open admits writes for as long as permit does.
func (g *Gate) Open(permit Permit) {
	g.permit.Store(&permit)
}

// Shut refuses all further writes.
func (g *Gate) Shut() {
	g.permit.Store(nil)
}

// Admit returns an error unless the write that action describes may go out.
func (g *Gate) Admit(ctx context.Context, action string) error {
	err := errNotRunning
	if permit := g.permit.Load(); permit != nil {
		err = (*permit).MayWrite()
	}
	if err != nil {
		return fmt.Errorf("write by %s refused: %w", g.writer(ctx), err)
	}
	klog.FromContext(ctx).V(3).Info("Writing", "action", action)
	return nil
}

func (g *Gate) writer(ctx context.Context) string {
	if key, ok := ctx.Value(syncKey{}).(cache.ObjectName); ok {
		return g.controller + " for " + key.String()
	}
	return g.controller
}

type syncKey struct{}

// WithKey marks the writes made under ctx as part of the sync of key.
func WithKey(ctx context.Context, key cache.ObjectName) context.Context {
	return context.WithValue(ctx, syncKey{}, key)
}

// Wrap returns a transport that sends every request but a read through the
// gate. A transport sits behind the client's rate limiter and retries, so no
// wait comes between the decision and the wire.
func (g *Gate) Wrap(next http.RoundTripper) http.RoundTripper {
	return transport{gate: g, next: next}
}

type transport struct {
	gate *Gate
	next http.RoundTripper
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet && req.Method != http.MethodHead {
		if err := t.gate.Admit(req.Context(), req.Method+" "+req.URL.Path); err != nil {
			if req.Body != nil {
				_ = req.Body.Close() // a RoundTripper must, even when it fails
			}
			return nil, err
		}
	}
	return t.next.RoundTrip(req)
}

func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }
