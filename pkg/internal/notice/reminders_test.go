package notice

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/staging/worker"
)

func TestAnEventIsRepeatedBeforeItExpires(t *testing.T) {
	for replayed, first := range map[bool]time.Duration{false: 0, true: inheritedAfter} {
		synctest.Test(t, func(t *testing.T) {
			var reminders *Reminders
			recorder, key, start := record.NewFakeRecorder(10), cache.ObjectName{Name: "a"}, time.Now()
			queue := worker.NewQueue("", 1, func(context.Context, cache.ObjectName) error {
				reminders.Show(key, false, Normal("Waiting", "").To(&corev1.ObjectReference{ResourceVersion: time.Now().String()}))
				return nil
			})
			reminders = NewReminders(recorder, clock.RealClock{}, queue)
			ctx, stop := context.WithCancel(t.Context())
			var loop sync.WaitGroup
			defer loop.Wait()
			defer stop()
			loop.Go(func() { _ = worker.Loop{Queues: []*worker.Queue{queue}}.Run(ctx) })
			synctest.Wait()

			reminders.Enqueue(key, replayed)
			for _, want := range []time.Duration{first, first + remindAfter} {
				if <-recorder.Events; time.Since(start) != want {
					t.Errorf("Replayed %t: an event after %s, not %s", replayed, time.Since(start), want)
				}
				queue.AddAfter(key, time.Second)
			}
		})
	}
}
