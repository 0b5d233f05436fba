package informers

import (
	"io"
	"time"
)

const (
	// gatherTime is the longest that an event waits for others.
	gatherTime = 25 * time.Millisecond
	// A read that returns within noWait has found its bytes waiting.
	noWait = 100 * time.Microsecond
	// burstEvents is how many events must follow each other closely before a watch first waits.
	burstEvents = 32
	// worthwhileReads is what a wait must gather to be repeated. An event takes two reads.
	worthwhileReads = 6
)

// batchingReader lets the events of a busy watch gather, and hands them on together. Each lone event wakes
// several goroutines on cold processor caches, which costs more than decoding it. A quiet watch never waits.
type batchingReader struct {
	io.Reader
	// stopped ends a wait early.
	stopped <-chan struct{}
	// closeEvents counts the events in a row that came soon after the one before.
	closeEvents int
	// gathered counts the reads since the last wait. It is 0 if the reader has caught up since.
	gathered int
}

func (r *batchingReader) Read(p []byte) (int, error) {
	began := time.Now()
	n, err := r.Reader.Read(p)
	switch waited := time.Since(began); {
	case err != nil:
	case waited < noWait:
		if r.gathered > 0 {
			r.gathered++
		}
	case waited > gatherTime:
		r.closeEvents, r.gathered = 0, 0
	case r.closeEvents >= burstEvents || r.gathered >= worthwhileReads:
		select {
		case <-time.After(gatherTime):
		case <-r.stopped:
		}
		r.closeEvents, r.gathered = 0, 1
	default:
		r.closeEvents, r.gathered = r.closeEvents+1, 0
	}
	return n, err
}
