package worker

import (
	"time"

	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/index"
)

// AddBatched is Add, but in a burst of such calls the key waits for delay, so that one write covers several changes.
func (q *Queue) AddBatched(key cache.ObjectName, delay time.Duration) {
	if delay > 0 && q.batched.inBurst(key.Namespace, time.Now()) {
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
