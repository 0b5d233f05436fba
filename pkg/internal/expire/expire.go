// Package expire deletes each object of a resource when its time is up.
package expire

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// workers is more than one, so that an object behind a slow webhook delays no other.
const workers = 5

// DeleteFunc deletes one object.
type DeleteFunc func(ctx context.Context, key cache.ObjectName, opts metav1.DeleteOptions) error

// Cleaner is a whole controller.
type Cleaner[T index.Object] struct {
	QueueName string
	Objects   cache.TypedSharedIndexInformer[T]
	// Deadline is zero for an object that stays.
	Deadline func(T) time.Time
	// Delay is added to each deadline.
	Delay  time.Duration
	Delete DeleteFunc
	Clock  clock.PassiveClock

	queue *worker.Queue
}

// Run deletes until ctx ends.
func (c *Cleaner[T]) Run(ctx context.Context) error {
	c.queue = worker.NewQueue(c.QueueName, workers, c.sync)
	return worker.Loop{
		Queues:   []*worker.Queue{c.queue},
		Handlers: []worker.Handler{worker.Enqueue(c.Objects, c.queue)},
	}.Run(ctx)
}

func (c *Cleaner[T]) sync(ctx context.Context, key cache.ObjectName) error {
	obj, found := index.Get(c.Objects, key)
	if !found || obj.GetDeletionTimestamp() != nil {
		return nil
	}
	deadline := c.Deadline(obj)
	if deadline.IsZero() {
		return nil
	}
	if left := deadline.Add(c.Delay).Sub(c.Clock.Now()); left > 0 {
		c.queue.AddAfter(key, left)
		return nil
	}
	// With the version as a precondition, an object whose life has just been extended stays.
	judged := &metav1.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())}
	if err := c.Delete(ctx, key, metav1.DeleteOptions{Preconditions: judged}); failure.Gone(err, key.Name) {
		return nil // or it has changed, which brings the key back
	} else if err != nil {
		return fmt.Errorf("deleting it: %w", err)
	}
	klog.FromContext(ctx).V(2).Info("Deleted an object that has expired")
	return nil
}
