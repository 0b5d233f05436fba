package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/staging/internal/gate"
	"github.com/reeve-k8s/reeve/staging/internal/panics"
	"github.com/reeve-k8s/reeve/staging/internal/shadow"
	"github.com/reeve-k8s/reeve/staging/internal/state"
)

// Each key backs off alone and is never dropped. client-go's default grows to
// 1000 s and lets failing keys use up a retry budget that all keys share.
const (
	firstRetry   = 5 * time.Millisecond
	longestRetry = 30 * time.Second
)

// A sync is cancelled at the first limit, and retried. One that goes on to the
// second is hung, which fails the daemon's liveness.
const (
	syncLimit = 10 * time.Minute
	hungLimit = syncLimit + time.Minute
)

// lostEventRecheck is when a key that has written is synced again in any case. If the object that it made is deleted while
// the watch is broken, the relist shows neither, and no event brings the key back.
const lostEventRecheck = 10 * time.Second

// gaugePeriod is shorter than the usual pause between two scrapes.
const gaugePeriod = 10 * time.Second

// SyncFunc brings one object to its desired state. An error means a retry with
// back-off. To wait for something, call AddAfter and return nil.
type SyncFunc func(ctx context.Context, key cache.ObjectName) error

// Queue is a work queue with its workers. It holds nothing until its Loop
// runs, so only handlers and syncs may add to it.
type Queue struct {
	name    string
	workers int
	sync    SyncFunc
	urgent  func(cache.ObjectName) bool
	keys    workqueue.TypedRateLimitingInterface[cache.ObjectName]
	turns   *turns
	pool    pool

	batched arrivals
	// inHurry is true for a key that Add has asked for since its last sync began, and false if only AddWithin has.
	inHurry sync.Map
	// parked holds the keys that wait for a cache, each in one of waiters.
	parked  sync.Map
	waiters sync.WaitGroup
}

// NewQueue returns a queue whose workqueue metrics carry name. Namespaces take turns in it. With one worker, syncs
// never overlap. With more, two further ones are kept for namespaces that have no sync under way.
func NewQueue(name string, workers int, sync SyncFunc) *Queue {
	return &Queue{name: name, workers: workers, sync: sync}
}

// Prefer puts the keys that are urgent when they are added ahead of the others.
// urgent runs under the queue's lock, so it may do no more than read a cache.
func (q *Queue) Prefer(urgent func(cache.ObjectName) bool) *Queue {
	q.urgent = urgent
	return q
}

// Add asks for a sync of key.
func (q *Queue) Add(key cache.ObjectName) {
	q.inHurry.Store(key, true)
	q.keys.Add(key)
}

// AddAfter asks for a sync of key once delay has passed.
func (q *Queue) AddAfter(key cache.ObjectName, delay time.Duration) { q.keys.AddAfter(key, delay) }

func (q *Queue) open() {
	type key = cache.ObjectName
	q.turns = newTurns(q.workers, func(key key) bool {
		inHurry, said := q.inHurry.Load(key)
		return (!said || inHurry.(bool)) && (q.urgent == nil || q.urgent(key))
	})
	ready := workqueue.NewTypedWithConfig(
		workqueue.TypedQueueConfig[key]{Name: q.name, Queue: q.turns, Clock: slowTicks{}},
	)
	delaying := workqueue.NewTypedDelayingQueueWithConfig(
		workqueue.TypedDelayingQueueConfig[key]{Name: q.name, Queue: ready},
	)
	q.keys = workqueue.NewTypedRateLimitingQueueWithConfig(
		workqueue.NewTypedItemExponentialFailureRateLimiter[key](firstRetry, longestRetry),
		workqueue.TypedRateLimitingQueueConfig[key]{DelayingQueue: delaying})
}

// slowTicks is for a queue's gauges of unfinished work. A hundred queues would each wake twice a second to set them.
type slowTicks struct{ clock.RealClock }

func (c slowTicks) NewTicker(time.Duration) clock.Ticker { return c.RealClock.NewTicker(gaugePeriod) }

// work syncs keys under syncCtx until the queue is shut down or ctx ends.
func (q *Queue) work(ctx, syncCtx context.Context, record *state.Record) {
	floors := gate.FloorsFrom(ctx)
	for {
		key, shutDown := q.keys.Get()
		// A queue that is shut down still hands out its backlog, so ctx is checked too.
		if shutDown || !floors.AwaitAll(ctx) {
			return
		}
		q.pool.occupy()
		q.inHurry.Delete(key)
		if errors.Is(q.process(syncCtx, key, record), gate.ErrBehind) {
			q.park(ctx, key, floors)
		} else if floors.Behind(key) && q.keys.NumRequeues(key) == 0 { // after an error it comes back anyhow
			q.AddWithin(key, lostEventRecheck)
		}
		q.pool.release()
		q.done(key)
	}
}

func (q *Queue) done(key cache.ObjectName) {
	q.turns.finish(key)
	q.keys.Done(key)
}

func (q *Queue) goroutines() int {
	if q.workers > 1 {
		return q.workers + 2 // a namespace that fills the workers from one of its lines can take one for the other
	}
	return q.workers
}

// park frees the worker, and adds key again when the caches show its writes.
func (q *Queue) park(ctx context.Context, key cache.ObjectName, floors *gate.Floors) {
	if _, parked := q.parked.LoadOrStore(key, struct{}{}); parked {
		return
	}
	q.waiters.Go(func() {
		floors.Await(ctx, key)
		q.parked.Delete(key)
		q.Add(key)
	})
}

// process deals with every outcome of a sync. It fails only if the gate does not let the sync begin.
func (q *Queue) process(ctx context.Context, key cache.ObjectName, record *state.Record) error {
	logger := klog.LoggerWithValues(klog.FromContext(ctx), "key", key.String())
	ctx, attempt, err := gate.BeginSync(klog.NewContext(ctx, logger), key)
	if err != nil {
		return err
	}

	part := q.name + " " + key.String()
	start := time.Now()
	err = panics.Catch(logger, func() error {
		ctx, cancel := context.WithTimeout(ctx, syncLimit)
		defer cancel()
		defer record.Watch(part, hungLimit)()
		return q.sync(ctx, key)
	})
	reported := errors.As(err, new(reportedError))
	if blinded := attempt.Blinded(); blinded != nil {
		err, reported = blinded, false
	} else if write := attempt.Withheld(); write != nil {
		// Whatever the sync returns follows from that refusal.
		err = nil
		q.keys.AddAfter(key, shadow.FromContext(ctx).Want(ctx, part, *write))
	} else if pending := shadow.FromContext(ctx); pending != nil && (err == nil || reported) {
		pending.Agree(part)
	}
	lostRace := apierrors.IsConflict(err) || ctx.Err() != nil
	record.CountSync(time.Since(start), err != nil && !lostRace)

	var failure error
	switch {
	case err == nil:
	case lostRace || reported:
		logger.V(2).Info("Sync will be retried", "queue", q.name, "err", err)
	default:
		logger.Error(err, "Sync failed and will be retried", "queue", q.name)
		failure = err
	}
	record.Report(part, failure)

	if err != nil {
		q.keys.AddRateLimited(key)
	} else {
		q.keys.Forget(key)
	}
	return nil
}

// Reported marks an error as a fault in the user's object, which the sync has
// shown on that object. It is retried and counted like any other, but the
// controller is not failing.
func Reported(err error) error {
	return reportedError{err}
}

type reportedError struct {
	error
}

func (e reportedError) Unwrap() error { return e.error }

// Sooner returns the shorter of two delays, of which 0 stands for none.
func Sooner(a, b time.Duration) time.Duration {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}
