package connection

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"
)

func serve(t *testing.T, handler http.HandlerFunc) *rest.Config {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
}

func separate(t *testing.T, config *rest.Config) *rest.Config {
	t.Helper()
	config, err := Separate(config)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// post makes a client of its own.
func post(ctx context.Context, config *rest.Config, body string) (string, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return "", err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, config.Host, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	return string(answer), err
}

func TestClientsShareAConnectionButNoIdentity(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(
			w,
			"%s|%s|%s",
			r.RemoteAddr,
			r.UserAgent(),
			r.Header.Get("Authorization"),
		) //nolint:gosec // not HTML
	})
	base.BearerToken = "daemon"
	ask := func(config *rest.Config, agent string) (address, identity string) {
		config = rest.CopyConfig(config)
		config.UserAgent = agent
		answer, err := post(t.Context(), config, "")
		if err != nil {
			t.Fatal(err)
		}
		address, identity, _ = strings.Cut(answer, "|")
		return address, identity
	}
	shared := separate(t, base)
	first, _ := ask(shared, "one")
	if address, identity := ask(shared, "two"); address != first || identity != "two|Bearer daemon" {
		t.Errorf("The second client came from %s as %q, and the first from %s", address, identity, first)
	}
	if address, identity := ask(
		separate(t, rest.AnonymousClientConfig(shared)),
		"three",
	); address == first ||
		identity != "three|" {
		t.Errorf("The anonymous client came from %s as %q, and the first from %s", address, identity, first)
	}
}

func TestABurstLosesNothing(t *testing.T) {
	config := separate(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body) //nolint:gosec // not HTML
	}))
	var burst sync.WaitGroup
	for i := range 10 * backlog {
		burst.Go(func() {
			body := strings.Repeat(fmt.Sprint(i, " "), i*bufferSize/100)
			if answer, err := post(t.Context(), config, body); answer != body || err != nil {
				t.Errorf("Request %d sent %d bytes, and got %d: %v", i, len(body), len(answer), err)
			}
		})
	}
	burst.Wait()
}

func TestTheTimeoutCoversTheAnswer(t *testing.T) {
	config := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	config.Wrap(WithTimeout(100 * time.Millisecond))
	if _, err := post(t.Context(), config, ""); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("An answer that never ends gave %v", err)
	}
}

// steadyConn has so many bytes ready at each read.
type steadyConn struct {
	net.Conn
	ready int
}

func (c steadyConn) Read(p []byte) (int, error) { return min(c.ready, len(p)), nil }

func TestAnswersGatherOnlyBehindABacklog(t *testing.T) {
	for name, test := range map[string]struct {
		inFlight int32
		ready    int
		wait     time.Duration
	}{
		"few requests":      {inFlight: backlog - 1, ready: 1},
		"a backlog":         {inFlight: 10, ready: 1, wait: 10 * time.Millisecond},
		"a long backlog":    {inFlight: 1000, ready: 1, wait: longestGather},
		"a large list, too": {inFlight: 1000, ready: bufferSize},
	} {
		synctest.Test(t, func(t *testing.T) {
			var inFlight atomic.Int32
			inFlight.Store(test.inFlight)
			c, began := newConn(steadyConn{ready: test.ready}, &inFlight), time.Now()
			if _, err := io.ReadFull(c, make([]byte, 2*test.ready)); err != nil || time.Since(began) != test.wait {
				t.Errorf("%s: two reads took %s, not %s: %v", name, time.Since(began), test.wait, err)
			}
		})
	}
}

// unwritableConn fails its writes, while its reads would wait for ever.
type unwritableConn struct{ net.Conn }

func (unwritableConn) Write([]byte) (int, error) { return 0, errors.New("broken pipe") }

func TestAFailedWriteEndsTheConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, _ := net.Pipe()
		c := newConn(unwritableConn{near}, new(atomic.Int32))
		_, _ = c.Write([]byte("request"))
		_, readErr := c.Read(make([]byte, 1))
		if _, writeErr := c.Write([]byte("another")); readErr == nil || writeErr == nil {
			t.Errorf("Then a read gave %v, and a write %v", readErr, writeErr)
		}
	})
}
