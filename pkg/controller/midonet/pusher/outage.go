package pusher

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
)

// failedRecheck is why an applied Translation could not be compared with MidoNet.
type failedRecheck struct {
	error
}

// outage holds the applied Translations for whose recheck MidoNet gave no usable
// answer. Were each to retry and log alone, they would flood MidoNet and the log.
type outage struct {
	mu sync.Mutex
	// sentinel retries for all. It is the zero name while there is no outage.
	sentinel cache.ObjectName
	// parked keys keep their resync, in case the sentinel's fault is its own.
	parked sets.Set[cache.ObjectName]
}

// syncOrPark is sync, but of the keys that an outage hits only one is retried.
func (c *Controller) syncOrPark(ctx context.Context, key cache.ObjectName) error {
	err := c.sync(ctx, key)
	if recheck, failed := errors.AsType[failedRecheck](err); failed && reasonOf(recheck.error) == midonetv1.ReasonUnavailable {
		if c.outage.join(key) {
			return err
		}
		return nil
	}
	for parked := range c.outage.leave(key) {
		c.queue.Add(parked)
	}
	return err
}

// join makes key the sentinel if there is no other, and else parks it.
func (o *outage) join(key cache.ObjectName) (isSentinel bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.sentinel == (cache.ObjectName{}) {
		o.sentinel, o.parked = key, sets.New[cache.ObjectName]()
	} else if o.sentinel != key {
		o.parked.Insert(key)
	}
	return o.sentinel == key
}

// leave returns the parked keys if key was the sentinel. If that was merely
// edited or deleted, they fail again and one of them takes its place.
func (o *outage) leave(key cache.ObjectName) (released sets.Set[cache.ObjectName]) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.parked.Delete(key)
	if o.sentinel == key {
		released, o.sentinel, o.parked = o.parked, cache.ObjectName{}, nil
	}
	return released
}
