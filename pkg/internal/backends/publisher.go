package backends

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/consistency"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// recheckAfter is when to look again at a Service whose sync knew more than the
// caches did. If a relist skips an object's whole life, no event will tell.
const recheckAfter = 30 * time.Second

// Config is what a publisher reads, and how it paces itself.
type Config struct {
	// Queue names the work queue in metrics.
	Queue   string
	Workers int
	// BatchPeriod is how long a pod's change waits for others to join it.
	BatchPeriod time.Duration

	Services cache.TypedSharedIndexInformer[*corev1.Service]
	Pods     podcache.Informer

	// Baseline says which caches are in doubt. The other two stand in for them then.
	Baseline     *consistency.Baseline
	LiveServices corev1client.ServicesGetter
	LivePods     *podcache.Source
}

// Writer is the part of a generated client that stock's roles allow. They have no patch.
type Writer[T resource.Object] interface {
	Create(ctx context.Context, obj T, opts metav1.CreateOptions) (T, error)
	Update(ctx context.Context, obj T, opts metav1.UpdateOptions) (T, error)
	Delete(ctx context.Context, name string, opts metav1.DeleteOptions) error
}

// Outlet is the resource in which backends are published.
type Outlet[T resource.Object] struct {
	Informer cache.TypedSharedIndexInformer[T]
	Writer   func(namespace string) Writer[T]
	// ServiceOf returns the Service that obj is published for, unless obj is another controller's.
	ServiceOf func(obj T) (service cache.ObjectName, ours bool)
	// Cached and Live return, in a new slice, at least all that is published for
	// a Service. Live also returns the list's resource version.
	Cached func(service cache.ObjectName) []T
	Live   func(ctx context.Context, service cache.ObjectName) ([]T, string, error)
}

// Publisher syncs each Service whose backends may differ from what is published for it.
type Publisher[T resource.Object] struct {
	config  Config
	outlet  Outlet[T]
	publish func(context.Context, *View[T]) error
	queue   *worker.Queue

	selectors    *index.Selectors
	podsByLabels *index.ByLabels[*podcache.Pod]

	writes   *ledger[T]
	triggers triggers
	// These say for which Services a cache may be too old to write from.
	serviceDoubts, podDoubts, outletDoubts *consistency.Doubts
}

// NewPublisher returns a publisher whose syncs call publish.
func NewPublisher[T resource.Object](config Config, outlet Outlet[T], publish func(context.Context, *View[T]) error) (*Publisher[T], error) {
	podsByLabels, err := index.NewByLabels(config.Pods)
	if err != nil {
		return nil, err
	}
	p := &Publisher[T]{
		config: config, outlet: outlet, publish: publish,
		selectors:     index.NewSelectors(),
		podsByLabels:  podsByLabels,
		writes:        newLedger[T](outlet.Informer.GetStore()),
		serviceDoubts: consistency.NewDoubts(config.Baseline, config.Services.GetStore()),
		podDoubts:     consistency.NewDoubts(config.Baseline, config.Pods.GetStore()),
		outletDoubts:  consistency.NewDoubts(config.Baseline, outlet.Informer.GetStore()),
	}
	p.queue = worker.NewQueue(config.Queue, config.Workers, p.sync)
	return p, nil
}

// Run publishes until ctx ends. The handlers are those of the caller's further inputs.
func (p *Publisher[T]) Run(ctx context.Context, handlers ...worker.Handler) error {
	return worker.Loop{
		Queues: []*worker.Queue{p.queue},
		Handlers: append([]worker.Handler{
			worker.On(p.config.Services, p.serviceChanged),
			worker.On(p.config.Pods, p.podChanged),
			worker.On(p.outlet.Informer, p.publishedChanged),
		}, handlers...),
	}.Run(ctx)
}

func (p *Publisher[T]) sync(ctx context.Context, key cache.ObjectName) error {
	trigger := p.triggers.take(key)
	view := p.observe(key, trigger)
	cached := view.Service != nil
	if err := p.publish(ctx, view); err != nil {
		p.triggers.note(key, trigger)
		return err
	}
	if !cached && view.Service == nil {
		p.serviceDoubts.Forget(key)
		p.podDoubts.Forget(key)
		p.outletDoubts.Forget(key)
	} else if view.readLive {
		p.queue.AddAfter(key, recheckAfter)
	}
	if p.writes.awaitsArrival(key) {
		p.queue.AddAfter(key, recheckAfter)
	}
	return nil
}
