package backends

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// Config is what a publisher reads, and how it paces itself.
type Config struct {
	// Queue names the work queue in metrics.
	Queue   string
	Workers int
	// BatchPeriod is how long a pod's change waits for others to join it.
	BatchPeriod time.Duration

	Services cache.TypedSharedIndexInformer[*corev1.Service]
	Pods     podcache.Informer

	// LiveServices is read before anything is deleted, or created again after a deletion.
	LiveServices corev1client.ServicesGetter
}

// Writer is part of a generated client.
type Writer[T resource.Object] interface {
	Create(ctx context.Context, obj T, opts metav1.CreateOptions) (T, error)
	Delete(ctx context.Context, name string, opts metav1.DeleteOptions) error
}

// Sink is the resource in which backends are published.
type Sink[T resource.Object] struct {
	Informer cache.TypedSharedIndexInformer[T]
	Writer   func(namespace string) Writer[T]
	// REST and Resource are for updates. Stock's roles allow no patch.
	REST     rest.Interface
	Resource string
	// ServiceOf returns the Service that obj is published for, unless obj is another controller's.
	ServiceOf func(obj T) (service cache.ObjectName, ours bool)
	// Cached returns, in a new slice, at least all that is published for a Service.
	Cached func(service cache.ObjectName) []T
}

// Publisher syncs each Service whose backends may differ from what is published for it.
type Publisher[T resource.Object] struct {
	config  Config
	sink    Sink[T]
	publish func(context.Context, *View[T]) error
	queue   *worker.Queue

	selectors    *index.Selectors
	podsByLabels *index.ByLabels[*podcache.Pod]

	triggers triggers
	// deleted holds the Services of which a published object was deleted since their last successful sync.
	deleted sync.Map
}

// NewPublisher returns a publisher whose syncs call publish.
func NewPublisher[T resource.Object](
	config Config, sink Sink[T], publish func(context.Context, *View[T]) error,
) *Publisher[T] {
	p := &Publisher[T]{
		config:       config,
		sink:         sink,
		publish:      publish,
		selectors:    index.NewSelectors(),
		podsByLabels: index.NewByLabels(config.Pods),
	}
	p.queue = worker.NewQueue(config.Queue, config.Workers, p.sync)
	return p
}

// Run publishes until ctx ends. The handlers are those of the caller's further inputs.
func (p *Publisher[T]) Run(ctx context.Context, handlers ...worker.Handler) error {
	return worker.Loop{
		Queues: []*worker.Queue{p.queue},
		Handlers: append([]worker.Handler{
			worker.On(p.config.Services, p.serviceChanged),
			worker.On(p.config.Pods, p.podChanged),
			worker.On(p.sink.Informer, p.publishedChanged),
		}, handlers...),
	}.Run(ctx)
}

func (p *Publisher[T]) sync(ctx context.Context, key cache.ObjectName) error {
	trigger := p.triggers.take(key)
	view := p.observe(key, trigger)
	_, view.repairsDeletion = p.deleted.LoadAndDelete(key)
	err := p.publish(ctx, view)
	if err != nil {
		p.triggers.note(key, trigger)
		if view.repairsDeletion {
			p.deleted.Store(key, struct{}{})
		}
	}
	return err
}
