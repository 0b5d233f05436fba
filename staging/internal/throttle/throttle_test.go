package throttle

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/internal/gate"
)

func TestNamespacesTakeTurnsAtTheFullRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const qps, storm = 20, 400
		bucket, began := New(qps, 1), time.Now()
		request := func(ctx context.Context, namespace string) error {
			ctx, _, _ = gate.BeginSync(ctx, cache.NewObjectName(namespace, "web"))
			return bucket.Wait(ctx)
		}
		var requests sync.WaitGroup
		for range storm {
			requests.Go(func() { _ = request(t.Context(), "storm") })
		}
		synctest.Wait()

		impatient, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, cancel)
		if err := request(impatient, "storm"); err == nil || time.Since(began) != time.Millisecond {
			t.Errorf("A cancelled request ended after %s with %v", time.Since(began), err)
		}
		if err := request(t.Context(), "quiet"); err != nil || time.Since(began) > 3*time.Second/qps {
			t.Errorf("Another namespace's request ended after %s with %v", time.Since(began), err)
		}
		requests.Wait()
		if took := time.Since(began).Round(time.Millisecond); took != storm*time.Second/qps {
			t.Errorf("All took %s", took)
		}
		if left := bucket.(*limiter).last; len(left) > 0 {
			t.Errorf("It still remembers %v", left)
		}
	})
}

// slowServer takes a second for each request.
type slowServer struct{}

func (slowServer) RoundTrip(*http.Request) (*http.Response, error) {
	<-time.After(time.Second)
	return &http.Response{Body: http.NoBody}, nil
}

func TestOneNamespaceCannotFillTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inFlight InFlight
		// send returns how long the last of n requests takes.
		send := func(ctx context.Context, namespace string, n int) time.Duration {
			ctx, _, _ = gate.BeginSync(ctx, cache.NewObjectName(namespace, "web"))
			var requests sync.WaitGroup
			began := time.Now()
			for range n {
				requests.Go(func() {
					resp, err := inFlight.Wrap(slowServer{}).RoundTrip(httptest.NewRequestWithContext(ctx, http.MethodPost, "/", nil))
					if err == nil {
						_ = resp.Body.Close()
					}
				})
			}
			requests.Wait()
			return time.Since(began)
		}
		storm := make(chan time.Duration)
		go func() { storm <- send(t.Context(), "storm", 5*mostInFlight) }()
		synctest.Wait()

		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if took := send(impatient, "storm", 1); took != time.Millisecond {
			t.Errorf("A cancelled request took %s", took)
		}
		if took := send(t.Context(), "quiet", mostInFlight); took != time.Second {
			t.Errorf("Another namespace's requests took %s", took)
		}
		if took := send(t.Context(), "", 2*mostInFlight); took != time.Second {
			t.Errorf("Requests of no namespace took %s", took)
		}
		if took := <-storm; took != 5*time.Second {
			t.Errorf("The storm took %s", took)
		}
		if len(inFlight.shares) > 0 {
			t.Errorf("It still remembers %v", inFlight.shares)
		}
	})
}
