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

const stormKeys, syncTime = 100, time.Minute

// weather is what a queue has done with storms of long syncs, and one key of a quiet namespace that came after them.
type weather struct {
	mu                   sync.Mutex
	stormSyncs           int
	underWay, mostAtOnce int
	quietSynced          time.Time
}

func (w *weather) sync(_ context.Context, key cache.ObjectName) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if key.Namespace == "quiet" {
		w.quietSynced = time.Now()
		return nil
	}
	w.stormSyncs++
	w.underWay++
	w.mostAtOnce = max(w.mostAtOnce, w.underWay)
	w.mu.Unlock()
	<-time.After(syncTime)
	w.mu.Lock()
	w.underWay--
	return nil
}

func TestAStormDelaysNoOtherNamespace(t *testing.T) {
	for _, test := range []struct {
		workers, storms int
		// noHurry is whether the quiet namespace's key is one that may be put off.
		noHurry bool
		// wait is the longest for the quiet namespace's key, and atOnce the most syncs of the storms.
		wait   time.Duration
		atOnce int
	}{
		{workers: 5, storms: 1, atOnce: 5},
		{workers: 5, storms: 1, noHurry: true, atOnce: 5},
		{workers: 5, storms: 3, atOnce: 5},
		{workers: 2, storms: 8, wait: 2 * syncTime, atOnce: 4},
		{workers: 1, storms: 1, wait: syncTime, atOnce: 1}, // one worker promises one sync at a time
	} {
		synctest.Test(t, func(t *testing.T) {
			var w weather
			queue := NewQueue("", test.workers, w.sync)
			ctx, stop := context.WithCancel(t.Context())
			var loop sync.WaitGroup
			loop.Go(func() { _ = Loop{Queues: []*Queue{queue}}.Run(ctx) })
			synctest.Wait()

			for i := range stormKeys * test.storms {
				queue.Add(cache.NewObjectName(fmt.Sprint("storm-", i%test.storms), fmt.Sprint(i)))
			}
			synctest.Wait()
			began := time.Now()
			if quiet := cache.NewObjectName("quiet", "web"); test.noHurry {
				queue.AddWithin(quiet, 0)
			} else {
				queue.Add(quiet)
			}
			<-time.After(time.Duration(stormKeys*test.storms/test.workers+1) * syncTime)
			stop()
			loop.Wait()

			if waited := w.quietSynced.Sub(began); waited < 0 || waited > test.wait {
				t.Errorf("%+v: the quiet namespace waited for %s", test, waited)
			}
			if w.stormSyncs != stormKeys*test.storms || w.mostAtOnce != test.atOnce || len(queue.turns.lines) > 0 {
				t.Errorf("%+v: there were %d syncs, %d at once, and %d lines are left", test, w.stormSyncs, w.mostAtOnce, len(queue.turns.lines))
			}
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

func TestAnEvenLoadLeavesWorkersForUrgentKeys(t *testing.T) {
	const shared = 5
	turns := newTurns(shared, func(key cache.ObjectName) bool { return key.Name == "urgent" })
	for i := range 4 * shared {
		turns.Push(cache.NewObjectName(fmt.Sprint(i), "web"))
	}
	for turns.Len() > 0 {
		turns.Pop()
	}
	if turns.Push(cache.NewObjectName("0", "urgent")); len(turns.underWay) != shared || turns.Len() == 0 {
		t.Errorf("With %d syncs under way, %d keys may be taken", len(turns.underWay), turns.Len())
	}
}

func TestAnOfferStandsWhenASyncEnds(t *testing.T) {
	turns := newTurns(2, func(key cache.ObjectName) bool { return key.Namespace != "quiet" })
	for _, key := range []cache.ObjectName{{Namespace: "storm", Name: "a"}, {Namespace: "storm", Name: "b"}, {Namespace: "other"}} {
		turns.Push(key)
		turns.Pop()
	}
	turns.Push(cache.NewObjectName("quiet", "web"))
	before := turns.Len()
	turns.finish(cache.NewObjectName("storm", "a"))
	if after := turns.Len(); before != 1 || after != 1 {
		t.Errorf("Len went from %d to %d, and a worker ends if it falls to 0", before, after)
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
