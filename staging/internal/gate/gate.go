// Package gate is the one door through which controllers' writes leave the
// process.
package gate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/internal/shadow"
)

var (
	errNotRunning = errors.New("the controller is not running on this replica")

	// errShadow has a status, so that a controller knows that the write has not
	// landed, and one that no server gives, so that it draws no other conclusion.
	errShadow = &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusLocked, Message: "the controller is a shadow, and writes nothing",
	}}
)

// Permit says whether this replica may write now.
type Permit func(context.Context) error

// Gate admits the writes of one controller value. It is shut until Open, so
// neither a start function nor a standby can write.
type Gate struct {
	controller string
	shadows    bool
	permit     atomic.Pointer[Permit]
}

// New returns a shut gate for the named controller.
func New(controller string) *Gate {
	return &Gate{controller: controller}
}

// NewShadow returns a gate that never admits a write, and tells each Sync what it has withheld.
func NewShadow(controller string) *Gate {
	return &Gate{controller: controller, shadows: true}
}

// Shadows reports whether the gate is a shadow's.
func (g *Gate) Shadows() bool { return g.shadows }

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
	return g.admit(ctx, action, func() shadow.Write { return shadow.Outside(action) })
}

func (g *Gate) admit(ctx context.Context, action string, describe func() shadow.Write) error {
	if g.shadows {
		if sync := syncOf(ctx); sync != nil && sync.Withheld() == nil {
			sync.withheld.CompareAndSwap(nil, new(describe()))
		}
		return errShadow
	}
	err := errNotRunning
	if permit := g.permit.Load(); permit != nil {
		err = (*permit)(ctx)
	}
	if err != nil {
		return fmt.Errorf("write by %s refused: %w", g.writer(ctx), err)
	}
	klog.FromContext(ctx).V(3).Info("Writing", "action", action)
	return nil
}

func (g *Gate) writer(ctx context.Context) string {
	if sync := syncOf(ctx); sync != nil {
		return g.controller + " for " + sync.key.String()
	}
	return g.controller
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
	if !isRead(req) {
		describe := func() shadow.Write { return shadow.FromRequest(req, t.next) }
		if err := t.gate.admit(req.Context(), req.Method+" "+req.URL.Path, describe); err != nil {
			if req.Body != nil {
				_ = req.Body.Close() // a RoundTripper must, even when it fails
			}
			return nil, err
		}
	}
	resp, err := t.next.RoundTrip(req)
	if t.gate.shadows && err == nil && resp.StatusCode == http.StatusForbidden {
		if sync := syncOf(req.Context()); sync != nil {
			sync.blinded.CompareAndSwap(nil, new(fmt.Errorf("the shadow is forbidden to read %s", req.URL.Path)))
		}
	}
	return resp, err
}

func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }

// reviewPath takes a POST that only asks a question.
const reviewPath = "/apis/authorization.k8s.io/v1/subjectaccessreviews"

func isRead(req *http.Request) bool {
	return req.Method == http.MethodGet || req.Method == http.MethodHead || strings.HasSuffix(req.URL.Path, reviewPath)
}
