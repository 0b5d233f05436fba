package worker

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestWorkersStartAsTheyAreNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const most = 5
		var p pool
		var group sync.WaitGroup
		var started atomic.Int32
		keys, finish := make(chan struct{}), make(chan struct{})
		p.start(&group, most, func() {
			started.Add(1)
			for range keys {
				p.occupy()
				<-finish
				p.release()
			}
		})
		for _, step := range []struct{ atOnce, workers int32 }{{0, 1}, {1, 2}, {1, 2}, {3, 4}, {2, 4}, {most, most}} {
			for range step.atOnce {
				keys <- struct{}{}
			}
			for range step.atOnce {
				synctest.Wait()
				finish <- struct{}{}
			}
			if synctest.Wait(); started.Load() != step.workers {
				t.Errorf("After %d syncs at once there are %d workers, not %d", step.atOnce, started.Load(), step.workers)
			}
		}
		close(keys)
		group.Wait()
	})
}
