package throttle

import (
	"context"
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
