package informers

import (
	"io"
	"testing"
	"testing/synctest"
	"time"
)

// timedEvents is a watch whose events are two bytes long, and come at a steady pace.
type timedEvents struct {
	gap time.Duration
	// inTurn makes each event wait until the one before has been read, as a client does that awaits each change.
	inTurn bool
	due    time.Time
	begun  bool
}

func (e *timedEvents) Read([]byte) (int, error) {
	if e.begun = !e.begun; e.begun {
		if e.inTurn {
			e.due = time.Now()
		}
		e.due = e.due.Add(e.gap)
		time.Sleep(time.Until(e.due)) //nolint:forbidigo // the clock is fake
	}
	return 1, nil
}

func TestOnlyABusyWatchIsBatched(t *testing.T) {
	const events = 1000
	for name, test := range map[string]struct {
		source                  timedEvents
		mostBatches, mostWaited int
	}{
		"quiet":              {source: timedEvents{gap: 30 * time.Millisecond}, mostBatches: events},
		"one change at once": {source: timedEvents{gap: 5 * time.Millisecond, inTurn: true}, mostBatches: events, mostWaited: events / burstEvents},
		"busy":               {source: timedEvents{gap: 2 * time.Millisecond}, mostBatches: events / 8, mostWaited: events},
	} {
		synctest.Test(t, func(t *testing.T) {
			source := test.source
			source.due = time.Now()
			reader := &batchingReader{Reader: &source}
			batches, waited := 0, 0
			for range events {
				before := time.Now()
				if _, err := io.ReadFull(reader, make([]byte, 2)); err != nil {
					t.Fatal(err)
				}
				if time.Since(before) > 0 {
					batches++
				}
				if delay := time.Since(source.due); delay > gatherTime {
					t.Fatalf("%s: an event waited for %s", name, delay)
				} else if delay > 0 {
					waited++
				}
			}
			if batches > test.mostBatches || waited > test.mostWaited {
				t.Errorf("%s: %d events came in %d batches, and %d of them waited", name, events, batches, waited)
			}
		})
	}
}
