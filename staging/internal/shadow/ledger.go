// Package shadow compares what a controller would write with what the program
// that does its job has done. A write that is still wanted after a settling time
// is a disagreement.
package shadow

import (
	"context"
	"sync"
	"time"

	"k8s.io/utils/clock"
)

// These bound the memory of one controller's ledger.
const (
	mostWrites = 5000
	// mostDiffs is how many disagreements keep their diff for the summary. Each is reported with it.
	mostDiffs   = 20
	longestDiff = 20
)

// Disagreement is a write that the incumbent has not made unnecessary.
type Disagreement struct {
	Controller string
	// Key is the queue and the key of the sync that wants the write.
	Key, Write string
	// Diff has a line for each field, or one that says why it is missing.
	Diff []string
}

// Reporter is told as a disagreement appears and is resolved.
type Reporter interface {
	Disagree(Disagreement)
	Resolve(Disagreement)
}

// Ledger holds the writes that one controller wants.
type Ledger struct {
	controller string
	settle     time.Duration
	reporter   Reporter
	clock      clock.PassiveClock

	mu      sync.Mutex
	wanted  map[string]*want
	diffs   int
	began   time.Time
	summary Summary
}

// want is a write that every sync of one key has asked for since a time.
type want struct {
	action, object, version string
	since                   time.Time
	// reported is nil until it has settled.
	reported  *Disagreement
	keepsDiff bool
}

// continues reports whether the incumbent has had all its time for write since w began.
// Which of several like objects comes first may vary, but one that has changed starts afresh.
func (w *want) continues(write Write) bool {
	return w.action == write.action && (w.reported != nil || w.object != write.object || w.version == write.version)
}

// NewLedger returns an empty ledger.
func NewLedger(controller string, settle time.Duration, reporter Reporter, clock clock.PassiveClock) *Ledger {
	initMetrics(controller)
	return &Ledger{controller: controller, settle: settle, reporter: reporter, clock: clock, wanted: map[string]*want{}}
}

// Begin marks the start of a run of the controller, which will sync every key afresh.
func (l *Ledger) Begin() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.began = l.clock.Now()
}

// Forget drops what a run that has ended wanted. That resolves nothing.
func (l *Ledger) Forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.wanted)
	l.diffs, l.began, l.summary.Overflowed = 0, time.Time{}, false
	standing.WithLabelValues(l.controller).Set(0)
}

// Agree records a sync of key that wanted no write.
func (l *Ledger) Agree(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count()
	l.drop(key)
}

// Want records a sync of key whose first write was withheld, and returns when to sync it again.
// Only one goroutine at a time may use a key, as a work queue ensures.
func (l *Ledger) Want(ctx context.Context, key string, write Write) time.Duration {
	if left := l.age(key, write); left > 0 {
		return left
	}
	switch diff, stands := describe(ctx, write); {
	case ctx.Err() != nil:
	case stands:
		l.stand(Disagreement{Controller: l.controller, Key: key, Write: write.String(), Diff: diff})
	default:
		l.Agree(key)
	}
	return l.settle
}

// stand reports a disagreement once, and keeps its latest form for the summary.
func (l *Ledger) stand(found Disagreement) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.wanted[found.Key]
	if w.reported == nil {
		l.reporter.Disagree(found)
		disagreements.WithLabelValues(l.controller).Inc()
		standing.WithLabelValues(l.controller).Inc()
		if w.keepsDiff = l.diffs < mostDiffs; w.keepsDiff {
			l.diffs++
		}
	}
	if !w.keepsDiff {
		found.Diff = nil
	}
	w.reported, w.since = &found, l.clock.Now()
}

// age returns the time until write is due to be described, which costs a read.
func (l *Ledger) age(key string, write Write) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count()
	w := l.wanted[key]
	if w == nil || !w.continues(write) {
		if l.drop(key); len(l.wanted) == mostWrites {
			l.summary.Overflowed = true
			return l.settle
		}
		w = &want{action: write.action, since: l.clock.Now()}
		l.wanted[key] = w
	}
	if w.object, w.version = write.object, write.version; w.reported != nil && !w.keepsDiff {
		return l.settle
	}
	return l.settle - l.clock.Since(w.since)
}

func (l *Ledger) count() {
	l.summary.Comparisons++
	comparisons.WithLabelValues(l.controller).Inc()
}

func (l *Ledger) drop(key string) {
	w := l.wanted[key]
	if delete(l.wanted, key); w == nil || w.reported == nil {
		return
	}
	if w.keepsDiff {
		l.diffs--
	}
	l.summary.Resolved++
	standing.WithLabelValues(l.controller).Dec()
	l.reporter.Resolve(*w.reported)
}

type ledgerKey struct{}

// NewContext returns a context through which the worker loop finds l.
func NewContext(ctx context.Context, l *Ledger) context.Context {
	return context.WithValue(ctx, ledgerKey{}, l)
}

// FromContext returns nil unless the controller that ctx was made for is a shadow.
func FromContext(ctx context.Context) *Ledger {
	l, _ := ctx.Value(ledgerKey{}).(*Ledger)
	return l
}
