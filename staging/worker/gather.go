package worker

import (
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/index"
)

// A rush is more than rushSize changes within rushSpan. At lower rates, writes are too few to be worth saving.
const (
	rushSize = 50
	rushSpan = 5 * time.Second
)

// Gather is Add, but in a rush of gathered changes the key waits for as long as
// patience allows, so that one write covers several. With none, it is just Add.
func (q *Queue) Gather(key cache.ObjectName, patience time.Duration) {
	if patience > 0 && q.gathered.inRush(time.Now()) {
		q.AddAfter(key, patience)
	} else {
		q.Add(key)
	}
}

// Patience says how long a change may wait in a rush.
type Patience[T cache.Object] func(Change[T]) time.Duration

// ByGeneration has patience only with changes that leave an object's spec as it was.
func ByGeneration[T index.Object](patience time.Duration) Patience[T] {
	return func(change Change[T]) time.Duration {
		if len(change.Versions()) == 2 && change.Old.GetUID() == change.New.GetUID() && change.Old.GetGeneration() == change.New.GetGeneration() {
			return patience
		}
		return 0
	}
}

// Gather is Enqueue with patience.
func Gather[T index.Object](informer cache.TypedSharedIndexInformer[T], queue *Queue, patience Patience[T]) Handler {
	return On(informer, func(change Change[T]) { queue.Gather(cache.MetaObjectToName(change.Versions()[0]), patience(change)) })
}

// arrivals is a ring of the times of the latest changes.
type arrivals struct {
	mu     sync.Mutex
	times  [rushSize]time.Time
	oldest int
}

// inRush counts one more change.
func (a *arrivals) inRush(now time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	rush := now.Sub(a.times[a.oldest]) < rushSpan
	a.times[a.oldest], a.oldest = now, (a.oldest+1)%rushSize
	return rush
}
