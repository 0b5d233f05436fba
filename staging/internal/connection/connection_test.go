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
	config, err := new(Backlog).Separate(config)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func post(ctx context.Context, config *rest.Config, body string) (string, error) {
	return call(ctx, config, http.MethodPost, body)
}

// call makes a client of its own.
func call(ctx context.Context, config *rest.Config, method, body string) (string, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return "", err
	}
	req, err := http.NewRequestWithContext(ctx, method, config.Host, strings.NewReader(body))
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
		_, _ = fmt.Fprintf(w, "%s|%s|%s", r.RemoteAddr, r.UserAgent(), r.Header.Get("Authorization"))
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
	anonymous := separate(t, rest.AnonymousClientConfig(shared))
	if address, identity := ask(anonymous, "three"); address == first || identity != "three|" {
		t.Errorf("The anonymous client came from %s as %q, and the first from %s", address, identity, first)
	}
	shared.BearerToken = ""
	if _, identity := ask(shared, "four"); identity != "four|" {
		t.Errorf("A client without the token came as %q", identity)
	}
	shared.Insecure = false
	if _, err := post(t.Context(), shared, ""); err == nil {
		t.Error("A client that checks certificates has trusted the server")
	}
}

func TestABurstLosesNothing(t *testing.T) {
	config := separate(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}))
	var burst sync.WaitGroup
	for i := range 10 * longBacklog {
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
		inFlight int
		// So many answers, each of which took so long, came so long ago.
		answers   int
		took, ago time.Duration
		ready     int
		wait      time.Duration
	}{
		"few requests":           {inFlight: longBacklog - 1, ready: 1},
		"a backlog":              {inFlight: 10, ready: 1, wait: 10 * time.Millisecond},
		"a long backlog":         {inFlight: 1000, ready: 1, wait: longestGather},
		"a large list, too":      {inFlight: 1000, ready: bufferSize},
		"requests that hang":     {inFlight: 1000, ago: 2 * stuckAfter, ready: 1},
		"a quick server":         {answers: 500, took: 10 * time.Millisecond, ready: 1},
		"a slow server":          {answers: 500, took: 40 * time.Millisecond, ready: 1, wait: 20 * time.Millisecond},
		"a few slow answers":     {answers: 4, took: 200 * time.Millisecond, ready: 1},
		"a server that was slow": {answers: 500, took: 40 * time.Millisecond, ago: time.Second, ready: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			var backlog Backlog
			for range test.answers {
				answered := backlog.begin()
				<-time.After(test.took)
				answered()
			}
			for range test.inFlight {
				defer backlog.begin()()
			}
			<-time.After(test.ago)
			c, began := newConn(steadyConn{ready: test.ready}, &backlog), time.Now()
			if _, err := io.ReadFull(c, make([]byte, 2*test.ready)); err != nil || time.Since(began).Round(time.Millisecond) != test.wait {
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
		c := newConn(unwritableConn{near}, &Backlog{})
		_, _ = c.Write([]byte("request"))
		_, readErr := c.Read(make([]byte, 1))
		if _, writeErr := c.Write([]byte("another")); readErr == nil || writeErr == nil {
			t.Errorf("Then a read gave %v, and a write %v", readErr, writeErr)
		}
	})
}

// slowServer answers after a delay, unless the request is cancelled.
type slowServer time.Duration

func (s slowServer) RoundTrip(req *http.Request) (*http.Response, error) {
	select {
	case <-time.After(time.Duration(s)):
		return &http.Response{Body: http.NoBody}, nil
	case <-req.Context().Done():
		return nil, req.Context().Err()
	}
}

func send(ctx context.Context, through http.RoundTripper, method string) error {
	resp, err := through.RoundTrip(httptest.NewRequestWithContext(ctx, method, "/", nil))
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func TestASentWriteOutlastsItsCaller(t *testing.T) {
	for name, test := range map[string]struct {
		method                    string
		cancelled, answered, took time.Duration
	}{
		"a read":             {http.MethodGet, time.Second, 3 * time.Second, time.Second},
		"a slow write":       {http.MethodPost, time.Second, 3 * time.Second, 3 * time.Second},
		"a write that hangs": {http.MethodPost, time.Second, time.Hour, time.Second + answerGrace},
		"a write not sent":   {http.MethodPost, 0, 3 * time.Second, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), test.cancelled)
			defer cancel()
			began := time.Now()
			err := send(ctx, WithTimeout(time.Minute)(slowServer(test.answered)), test.method)
			if took := time.Since(began); took != test.took || (err == nil) != (took == test.answered) {
				t.Errorf("%s took %s, not %s: %v", name, took, test.took, err)
			}
		})
	}
}

func TestAStuckRequestIsNoBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var backlog Backlog
		go func() {
			_ = send(t.Context(), &transport{work: slowServer(time.Minute), backlog: &backlog}, http.MethodPost)
		}()
		for _, step := range []struct {
			wait     time.Duration
			inFlight int
		}{{0, 1}, {stuckAfter, 0}, {time.Minute, 0}} {
			<-time.After(step.wait)
			synctest.Wait()
			backlog.mu.Lock()
			if backlog.inFlight != step.inFlight {
				t.Errorf("After another %s, %d are in flight", step.wait, backlog.inFlight)
			}
			backlog.mu.Unlock()
		}
	})
}
