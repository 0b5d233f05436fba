// Package connection lets clients share one connection to the API server, which moves a burst of requests and
// answers in few system calls. Go's HTTP/2 client makes about five for each request, and wakes up for each frame.
package connection

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

// dialTimeout is client-go's own, for connecting and between keep-alives.
const dialTimeout = 30 * time.Second

// Separate returns a copy of config whose clients share a connection with each other, and with no other client. They
// share a second one for watching Nodes' heartbeats.
// A client for which the copy's TLS settings, proxy or dialer have been changed gets client-go's usual connection.
func (b *Backlog) Separate(config *rest.Config) (*rest.Config, error) {
	usual, usualErr := innermost(config)
	work, workErr := dialing(config, b)
	if err := cmp.Or(usualErr, workErr); err != nil {
		return nil, err
	}
	shared, original := &transport{work: work, backlog: b, heartbeats: newHeartbeats()}, rest.CopyConfig(config)
	// Each transport has timers that reload its certificate, so this one is made only if it is needed.
	shared.second = sync.OnceValues(func() (http.RoundTripper, error) { return dialing(original, shared.heartbeats) })
	// client-go would give each client of a configuration with a dialer a connection of its own.
	config = rest.CopyConfig(config)
	config.WrapTransport = func(given http.RoundTripper) http.RoundTripper {
		if given == usual {
			return shared
		}
		return given
	}
	return config, nil
}

// innermost returns the transport that holds a configuration's connections, without the layers that set headers.
func innermost(config *rest.Config) (inner http.RoundTripper, err error) {
	config = rest.CopyConfig(config)
	config.WrapTransport = func(given http.RoundTripper) http.RoundTripper { inner = given; return given }
	_, err = rest.TransportFor(config)
	return inner, err
}

// dialing returns a transport with a connection of its own.
func dialing(config *rest.Config, p pace) (http.RoundTripper, error) {
	dialer := &net.Dialer{Timeout: dialTimeout, KeepAlive: dialTimeout}
	config = rest.CopyConfig(config)
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return newConn(conn, p), nil
	}
	return innermost(config)
}

type transport struct {
	work    http.RoundTripper
	backlog *Backlog

	second     func() (http.RoundTripper, error)
	heartbeats *heartbeats
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet && coversHeartbeats(req.URL.Path) {
		defer t.heartbeats.begin()()
		if req.URL.Query().Has("watch") {
			if second, err := t.second(); err == nil { // the first connection serves too
				return second.RoundTrip(req)
			}
		}
	}
	defer t.backlog.begin()()
	return t.work.RoundTrip(req)
}

func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.work }
