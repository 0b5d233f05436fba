package connection

import (
	"sync"
	"time"
)

const (
	// With so many requests in flight the server has enough to do, so what it sends may gather.
	longBacklog = 8
	// It does for gatherEach times the number of requests, which lets through 1,000 a second or more.
	gatherEach, longestGather = time.Millisecond, 50 * time.Millisecond

	// A server is slow if it takes slowAnswer on average. Then half as long again is not missed.
	slowAnswer = 16 * time.Millisecond
	// Each answer has this share in the average, which is forgotten after quietPeriod without one.
	averagedAnswers, quietPeriod = 32, 250 * time.Millisecond

	// stuckAfter is when a request stops counting, so that a webhook which hangs slows no other request.
	stuckAfter = time.Second
)

// Backlog tells from the requests on any number of connections whether the server is busy.
// While it is, all those connections let what it sends gather. The zero value is ready to use.
type Backlog struct {
	mu sync.Mutex
	// inFlight counts the recent requests whose answer has not begun.
	inFlight   int
	average    time.Duration
	lastAnswer time.Time
}

// begin counts a request until its answer begins.
func (b *Backlog) begin() (answered func()) {
	b.add(1)
	began, stuck := time.Now(), time.AfterFunc(stuckAfter, func() { b.add(-1) })
	return func() {
		if !stuck.Stop() {
			return
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		now := time.Now()
		if now.Sub(b.lastAnswer) > quietPeriod {
			b.average = 0
		}
		b.average += (min(now.Sub(began), 2*longestGather) - b.average) / averagedAnswers
		b.inFlight, b.lastAnswer = b.inFlight-1, now
	}
}

func (b *Backlog) add(requests int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inFlight += requests
}

func (b *Backlog) gatherTime() (wait time.Duration, cutShort <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.inFlight >= longBacklog {
		wait = time.Duration(b.inFlight) * gatherEach
	}
	if b.average >= slowAnswer && time.Since(b.lastAnswer) <= quietPeriod {
		wait = max(wait, b.average/2)
	}
	return min(wait, longestGather), nil
}
