// Package worker is the loop that every controller runs: handlers feed queues,
// and workers sync their keys.
package worker

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/internal/panics"
	"github.com/reeve-k8s/reeve/staging/internal/state"
)

// finishTime is how long a sync under way may go on after cancellation.
const finishTime = time.Second

// Loop is a controller's queues and the handlers that feed them.
type Loop struct {
	Queues   []*Queue
	Handlers []Handler
	// Sources feed the queues too, from caches that come and go. Each runs beside the workers until its context ends.
	Sources []func(context.Context) error
}

// Run adds the handlers, and starts the workers once the handlers have seen
// what is cached. When ctx ends it joins the workers and removes the handlers.
//
// A handler that panics has lost an event, so Run stops and returns the panic:
// the manager then starts the controller afresh.
func (l Loop) Run(ctx context.Context) error {
	runCtx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	for _, queue := range l.Queues {
		queue.open()
		defer queue.keys.ShutDown()
	}

	logger := klog.FromContext(ctx)
	var replayed []cache.DoneChecker
	feeders := slices.Clone(l.Sources)
	for _, handler := range l.Handlers {
		contained := containedHandler{handler: handler.events, logger: logger, fail: stop}
		registration, err := handler.informer.AddEventHandlerWithOptions(contained, cache.HandlerOptions{Logger: &logger})
		if err != nil {
			return fmt.Errorf("adding an event handler: %w", err)
		}
		defer func() {
			if err := cache.ShutDownEventHandler(handler.informer, registration); err != nil {
				logger.Error(err, "Could not remove an event handler")
			}
		}()
		if handler.replayed == nil {
			replayed = append(replayed, registration.HasSyncedChecker())
			continue
		}
		feeders = append(feeders, func(ctx context.Context) error {
			if cache.WaitFor(ctx, "", registration.HasSyncedChecker()) {
				handler.replayed()
			}
			<-ctx.Done()
			return nil
		})
	}
	if cache.WaitFor(runCtx, "", replayed...) {
		var sources sync.WaitGroup
		for _, source := range feeders {
			sources.Go(func() { stop(panics.Catch(logger, func() error { return source(runCtx) })) })
		}
		l.work(runCtx)
		sources.Wait()
	}
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(runCtx)
}

func (l Loop) work(ctx context.Context) {
	syncCtx, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	record := state.FromContext(ctx)
	var workers sync.WaitGroup
	for _, queue := range l.Queues {
		queue.pool.start(&workers, queue.goroutines(), func() { queue.work(ctx, syncCtx, record) })
	}

	<-ctx.Done()
	for _, queue := range l.Queues {
		queue.keys.ShutDown()
	}
	defer time.AfterFunc(finishTime, abort).Stop()
	workers.Wait()
	for _, queue := range l.Queues {
		queue.waiters.Wait()
	}
}
