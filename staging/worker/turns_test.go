package worker

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/tools/cache"
)

func TestAStormDelaysNoOtherNamespace(t *testing.T) {
	const stormKeys, syncTime = 100, time.Minute
	for _, test := range []struct {
		workers, storms int
		// wait is the longest for the quiet namespace's key, and atOnce the most syncs of the storms.
		wait   time.Duration
		atOnce int
	}{
		{workers: 5, storms: 1, atOnce: 5},
		{workers: 5, storms: 3, atOnce: 5},
		{workers: 2, storms: 8, wait: 2 * syncTime, atOnce: 3},
		{workers: 1, storms: 1, wait: syncTime, atOnce: 1}, // one worker promises one sync at a time
	} {
		t.Run(fmt.Sprintf("%d workers and %d storms", test.workers, test.storms), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var mu sync.Mutex
				started := map[string][]time.Time{}
				underWay, atOnce := 0, 0
				queue := NewQueue("", test.workers, func(_ context.Context, key cache.ObjectName) error {
					mu.Lock()
					defer mu.Unlock()
					if started[key.Namespace] = append(started[key.Namespace], time.Now()); key.Namespace == "quiet" {
						return nil
					}
					underWay++
					atOnce = max(atOnce, underWay)
					mu.Unlock()
					<-time.After(syncTime)
					mu.Lock()
					underWay--
					return nil
				})
				ctx, stop := context.WithCancel(t.Context())
				var loop sync.WaitGroup
				loop.Go(func() { _ = Loop{Queues: []*Queue{queue}}.Run(ctx) })
				synctest.Wait()

				for i := range stormKeys * test.storms {
					queue.Add(cache.NewObjectName(fmt.Sprint("storm-", i%test.storms), fmt.Sprint(i)))
				}
				synctest.Wait()
				began := time.Now()
				queue.Add(cache.NewObjectName("quiet", "web"))
				<-time.After(time.Duration(stormKeys*test.storms/test.workers+1) * syncTime)
				stop()
				loop.Wait()

				if quiet := started["quiet"]; len(quiet) != 1 || quiet[0].Sub(began) > test.wait {
					t.Errorf("The key that came at %v was synced at %v", began, quiet)
				}
				for i := range test.storms {
					if synced := len(started[fmt.Sprint("storm-", i)]); synced != stormKeys {
						t.Errorf("Storm %d had %d syncs in the time that all its keys take", i, synced)
					}
				}
				if atOnce < test.atOnce || atOnce > queue.goroutines() || test.storms == 1 && atOnce != test.workers {
					t.Errorf("%d syncs ran at once", atOnce)
				}
				if len(queue.turns.lines) > 0 {
					t.Errorf("It still remembers %v", queue.turns.lines)
				}
			})
		})
	}
}

func TestUrgentKeysStarveNoOther(t *testing.T) {
	turns := newTurns(1, func(key cache.ObjectName) bool { return key.Namespace != "patient" })
	turns.Push(cache.NewObjectName("patient", "web"))
	for i := range 2 * urgentRun {
		turns.Push(cache.NewObjectName(fmt.Sprint(i), "web"))
	}
	for i := range urgentRun + 1 { // no sync ends, so every shared worker is taken
		if turns.Len() == 0 {
			t.Fatalf("No key may be taken after %d", i)
		}
		if key := turns.Pop(); (key.Namespace == "patient") != (i == urgentRun) {
			t.Errorf("After %d keys comes %s", i, key)
		}
	}
}

func TestAnUrgentKeyStaysUrgent(t *testing.T) {
	queue := NewQueue("", 1, nil)
	queue.open()
	defer queue.keys.ShutDown()
	key := cache.NewObjectName("shop", "web")
	queue.keys.Add(key)
	queue.keys.Get()
	queue.Add(key)
	queue.AddWithin(key, time.Hour)
	if queue.done(key); len(queue.turns.patient) > 0 {
		t.Error("A key that was asked for during its sync has been put off")
	}
}
