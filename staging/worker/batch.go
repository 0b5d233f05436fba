package worker

import (
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/index"
)

// A burst is more than burstSize changes within burstSpan. At lower rates, writes are too few to be worth saving.
const (
	burstSize = 50
	burstSpan = 5 * time.Second
)

// AddBatched is Add, but in a burst of such calls the key waits for delay, so that one write covers several changes.
func (q *Queue) AddBatched(key cache.ObjectName, delay time.Duration) {
	if delay > 0 && q.batched.inBurst(time.Now()) {
		q.AddWithin(key, delay)
	} else {
		q.Add(key)
	}
}

// AddWithin is AddAfter for a key that is in no hurry, and whose delay may be a quarter shorter. Keys of
// one delay come due at the same instants, since each time that the process wakes costs more than a sync.
func (q *Queue) AddWithin(key cache.ObjectName, delay time.Duration) {
	q.inHurry.LoadOrStore(key, false)
	now := time.Now()
	q.AddAfter(key, now.Add(delay).Truncate(delay/4).Sub(now))
}

// BatchDelay says how long a change may wait in a burst.
type BatchDelay[T cache.Object] func(Change[T]) time.Duration

// ByGeneration delays only changes that leave an object's spec as it was.
func ByGeneration[T index.Object](delay time.Duration) BatchDelay[T] {
	return func(change Change[T]) time.Duration {
		if len(change.Versions()) == 2 && change.Old.GetUID() == change.New.GetUID() &&
			change.Old.GetGeneration() == change.New.GetGeneration() {
			return delay
		}
		return 0
	}
}

// EnqueueBatched is Enqueue through AddBatched.
func EnqueueBatched[T index.Object](
	informer cache.TypedSharedIndexInformer[T], queue *Queue, batchDelay BatchDelay[T],
) Handler {
	return On(informer, func(change Change[T]) {
		queue.AddBatched(cache.MetaObjectToName(change.Versions()[0]), batchDelay(change))
	})
}

// arrivals is a ring of the times of the latest changes.
type arrivals struct {
	mu     sync.Mutex
	times  [burstSize]time.Time
	oldest int
}

// inBurst counts one more change.
func (a *arrivals) inBurst(now time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	burst := now.Sub(a.times[a.oldest]) < burstSpan
	a.times[a.oldest], a.oldest = now, (a.oldest+1)%burstSize
	return burst
}
