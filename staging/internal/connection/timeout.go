package connection

import (
	"context"
	"io"
	"net/http"
	"time"

	clienttransport "k8s.io/client-go/transport"
)

// WithTimeout limits each request, with the reading of its answer. http.Client's own timeout costs a goroutine for each.
func WithTimeout(limit time.Duration) clienttransport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper { return limited{next: next, limit: limit} }
}

type limited struct {
	next  http.RoundTripper
	limit time.Duration
}

func (l limited) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), l.limit)
	resp, err := l.next.RoundTrip(req.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	resp.Body = cancellingBody{ReadCloser: resp.Body, cancel: cancel}
	return resp, nil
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
