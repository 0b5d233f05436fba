// Package connection lets clients share one connection to the API server, which moves a burst of requests and
// answers in few system calls. Go's HTTP/2 client makes about five for each request, and wakes up for each frame.
package connection

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// dialTimeout is client-go's own, for connecting and between keep-alives.
const dialTimeout = 30 * time.Second

// Separate returns a copy of config whose clients share a connection with each other, and with no other client.
func Separate(config *rest.Config) (*rest.Config, error) {
	shared, dialer := &transport{}, &net.Dialer{Timeout: dialTimeout, KeepAlive: dialTimeout}
	dialing := rest.CopyConfig(config)
	dialing.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return newConn(conn, &shared.inFlight), nil
	}
	var err error
	if shared.next, err = rest.TransportFor(dialing); err != nil {
		return nil, err
	}
	// client-go would give each client of a configuration with a dialer a connection of its own.
	config = rest.CopyConfig(config)
	config.WrapTransport = func(http.RoundTripper) http.RoundTripper { return shared }
	return config, nil
}

type transport struct {
	next http.RoundTripper
	// inFlight counts the requests whose answer has not begun.
	inFlight atomic.Int32
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	t.inFlight.Add(1)
	defer t.inFlight.Add(-1)
	return t.next.RoundTrip(req)
}

func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.next }
