package informers

import (
	"context"
	"time"
)

const (
	// firstListsAtOnce bounds the load of a start. The daemon's lists share a priority level with the scheduler's
	// requests, and there are a hundred of them.
	firstListsAtOnce = 10
	// firstListLimit is how long one list counts against that bound, so that those which hang stall no other cache.
	firstListLimit = 3 * time.Second
)

// runInTurn runs the informer, once few enough others are filling. Isolated caches are many, and no pod waits for them,
// so they let the others go first.
func (c *Cache) runInTurn(ctx context.Context) {
	if c.isolated {
		c.awaitBriefly(ctx, c.set.onlyIsolatedAreFilling)
	}
	select {
	case c.set.firstLists <- struct{}{}:
		go func() {
			defer func() { <-c.set.firstLists }()
			c.awaitBriefly(ctx, c.filledOrFailed)
		}()
	case <-ctx.Done():
	}
	c.RunWithContext(ctx)
}

func (c *Cache) awaitBriefly(ctx context.Context, holds func() bool) {
	ctx, cancel := context.WithTimeout(ctx, firstListLimit)
	defer cancel()
	c.set.changes.Wait(ctx, holds)
}

func (s *Set) onlyIsolatedAreFilling() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.informers {
		if !c.isolated && c.stop != nil && c.err == nil && !c.HasSynced() {
			return false
		}
	}
	return true
}

func (c *Cache) filledOrFailed() bool {
	if c.HasSynced() {
		return true
	}
	c.set.mu.Lock()
	defer c.set.mu.Unlock()
	return c.err != nil
}
