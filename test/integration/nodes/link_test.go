package nodes

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// link forwards loopback connections, and can be cut without disturbing the
// other users of the API server.
type link struct {
	listener net.Listener

	mu   sync.Mutex
	down bool
	open []net.Conn
}

func startLink(t *testing.T, server string) *link {
	t.Helper()
	l := &link{listener: harness.Try(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")).Must(t)}
	t.Cleanup(func() { _ = l.listener.Close(); l.cut() })
	go func() {
		for {
			conn, err := l.listener.Accept()
			if err != nil {
				return
			}
			go l.forward(t.Context(), conn, strings.TrimPrefix(server, "https://"))
		}
	}()
	return l
}

func (l *link) url() string { return "https://" + l.listener.Addr().String() }

func (l *link) forward(ctx context.Context, client net.Conn, address string) {
	defer func() { _ = client.Close() }()
	l.mu.Lock()
	down := l.down
	l.open = append(l.open, client)
	l.mu.Unlock()
	if down {
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, client)
}

func (l *link) cut() (restore func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = true
	for _, conn := range l.open {
		_ = conn.Close()
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.down = false
	}
}
