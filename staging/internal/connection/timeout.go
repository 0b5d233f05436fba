package connection

import (
	"context"
	"io"
	"net/http"
	"time"

	clienttransport "k8s.io/client-go/transport"
)

// answerGrace is how long a write that has been sent is still awaited after its caller is cancelled. One that is cut
// off can land later, when the next leader has already looked.
const answerGrace = 4 * time.Second

// WithTimeout limits each attempt at a request, with the reading of its answer. http.Client's own timeout costs a
// goroutine for each.
func WithTimeout(limit time.Duration) clienttransport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper { return limited{next: next, limit: limit} }
}

type limited struct {
	next  http.RoundTripper
	limit time.Duration
}

func (l limited) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := l.contextFor(req)
	resp, err := l.next.RoundTrip(req.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	resp.Body = cancellingBody{ReadCloser: resp.Body, cancel: cancel}
	return resp, nil
}

func (l limited) contextFor(req *http.Request) (context.Context, context.CancelFunc) {
	caller := req.Context()
	if req.Method == http.MethodGet || caller.Err() != nil {
		return context.WithTimeout(caller, l.limit)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(caller), l.limit)
	stop := context.AfterFunc(caller, func() { time.AfterFunc(answerGrace, cancel) })
	return ctx, func() { stop(); cancel() }
}

func (l limited) WrappedRoundTripper() http.RoundTripper { return l.next }

type cancellingBody struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b cancellingBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
