package worker

import (
	"slices"
	"sync"
	"time"
)

const (
	// A burst is more than burstSize changes within burstSpan. At lower rates, writes are too few to be worth saving.
	burstSize = 50
	burstSpan = 5 * time.Second
	// burstShare is how many of one namespace's changes count against others, so that its storm delays only itself.
	burstShare = 10
)

// arrivals remembers the latest changes.
type arrivals struct {
	mu sync.Mutex
	// times is a ring.
	times  [burstSize]time.Time
	oldest int
	// shares has at most burstSize changes, and at most burstShare of each namespace. The oldest is first.
	shares []arrival
}

type arrival struct {
	namespace string
	time      time.Time
}

// inBurst counts one more change, and reports whether it comes in a burst that concerns its namespace.
func (a *arrivals) inBurst(namespace string, now time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	burst := now.Sub(a.times[a.oldest]) < burstSpan
	a.times[a.oldest], a.oldest = now, (a.oldest+1)%burstSize

	a.shares = slices.DeleteFunc(a.shares, func(change arrival) bool { return now.Sub(change.time) >= burstSpan })
	own, replaced := 0, 0
	for i, change := range slices.Backward(a.shares) {
		if change.namespace == namespace {
			if own++; own == burstShare {
				replaced = i
			}
		}
	}
	concerned := own == burstShare || len(a.shares) == burstSize
	if concerned {
		a.shares = slices.Delete(a.shares, replaced, replaced+1)
	}
	a.shares = append(a.shares, arrival{namespace: namespace, time: now})
	return burst && concerned
}
