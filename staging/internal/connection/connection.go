// Package connection lets clients share one connection to the API server, which moves a burst of requests and
// answers in few system calls. Go's HTTP/2 client makes about five for each request, and wakes up for each frame.
package connection

import (
	"context"
	"net"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
)

// dialTimeout is client-go's own, for connecting and between keep-alives.
const dialTimeout = 30 * time.Second

// Separate returns a copy of config whose clients share a connection with each other, and with no other client.
// A client for which the copy's TLS settings, proxy or dialer have been changed gets client-go's usual connection.
func (b *Backlog) Separate(config *rest.Config) (*rest.Config, error) {
	shared, dialer := &transport{backlog: b}, &net.Dialer{Timeout: dialTimeout, KeepAlive: dialTimeout}
	dialing := rest.CopyConfig(config)
	dialing.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return newConn(conn, b), nil
	}
	usual, err := innermost(config)
	if err != nil {
		return nil, err
	}
	if shared.next, err = innermost(dialing); err != nil {
		return nil, err
	}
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

type transport struct {
	next    http.RoundTripper
	backlog *Backlog
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	defer t.backlog.begin()()
	return t.next.RoundTrip(req)
}

func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.next }
