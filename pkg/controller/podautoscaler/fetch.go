package podautoscaler

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/cache"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

const (
	// fetchTimeout is how long one API gets for all of one autoscaler's metrics.
	fetchTimeout = 30 * time.Second
	// parallelFetches is how many of them it is asked for at once.
	parallelFetches = 4
)

// lane names one of an API's two queues.
type lane struct {
	api  metricsAPI
	slow bool
}

// fetch fills in the readings that come from one API. A failure is a reading too: the next period is its retry.
// What takes too long for the quick lane is asked for again in the slow one.
func (c *Controller) fetch(ctx context.Context, key cache.ObjectName, l lane) error {
	o := c.observations.awaiting(key, l)
	if o == nil {
		return nil
	}
	timeout := slowAnswer
	if l.slow {
		timeout = fetchTimeout
	}
	// With a deadline, the client's rate limiter would fail at once, and that would pass for the API's answer.
	limited, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer time.AfterFunc(timeout, func() { cancel(context.DeadlineExceeded) }).Stop()
	c.readMetrics(limited, o, l.api)
	switch slow := (lane{api: l.api, slow: true}); {
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil && !l.slow:
		c.observations.move(key, o, l, slow)
		c.fetchQueues[slow].Add(key)
	default:
		c.answered(key, o, l)
	}
	return nil
}

func (c *Controller) readMetrics(ctx context.Context, o *observation, api metricsAPI) {
	// One list has the usage of every resource and container.
	usage := sync.OnceValues(func() ([]metricsv1beta1.PodMetrics, error) {
		return c.config.Metrics.podUsage(ctx, o.hpa.Namespace, o.selector)
	})
	start := c.config.Clock.Now()
	var fetches errgroup.Group
	fetches.SetLimit(parallelFetches)
	for i, metric := range o.hpa.Spec.Metrics {
		if apiOf(metric) == api {
			fetches.Go(func() error {
				o.readings[i] = c.config.Metrics.read(ctx, o.hpa.Namespace, o.selector, metric, usage)
				o.readings[i].took = c.config.Clock.Since(start)
				return nil
			})
		}
	}
	_ = fetches.Wait() // the errors are in the readings
}
