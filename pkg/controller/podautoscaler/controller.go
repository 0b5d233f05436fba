// Package podautoscaler sets the size of each HorizontalPodAutoscaler's target from its metrics.
//
// In each period an autoscaler passes three kinds of queue: the first reads its target, the second fetches its metrics,
// and the last decides and writes. Each metrics API has a queue for quick metrics and one for slow ones, so that
// what hangs occupies no worker that others need.
package podautoscaler

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/version"
	autoscalinginformers "k8s.io/client-go/informers/autoscaling/v2"
	autoscalingclient "k8s.io/client-go/kubernetes/typed/autoscaling/v2"
	"k8s.io/client-go/scale"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

type autoscaler = autoscalingv2.HorizontalPodAutoscaler

// Settings are what the rules go by, besides an autoscaler's spec.
type Settings struct {
	// Tolerance and DownscaleStabilization apply where spec.behavior has none.
	Tolerance              float64
	DownscaleStabilization time.Duration
	// CPUInitializationPeriod and InitialReadinessDelay count from a pod's start. They keep the CPU that a pod
	// uses to start up from causing more pods.
	CPUInitializationPeriod, InitialReadinessDelay time.Duration
	// Release is the API server's.
	Release *version.Version
	// WritesGeneration is the feature gate HPAGeneration. ScalesToZero is HPAScaleToZero, with which
	// the condition ScaledToZero is written at each rescale.
	WritesGeneration, ScalesToZero bool
}

// Config is what the controller needs.
type Config struct {
	Settings
	Client   autoscalingclient.HorizontalPodAutoscalersGetter
	Mapper   meta.RESTMapper
	Scales   scale.ScalesGetter
	Metrics  *MetricsClient
	Recorder record.EventRecorder
	Clock    clock.PassiveClock
	// Workers is how many autoscalers are synced at once.
	Workers int
	// Period is the pause between two observations of one autoscaler.
	Period time.Duration

	Autoscalers            autoscalinginformers.HorizontalPodAutoscalerIndexInformer
	Pods                   podcache.Informer
	Deployments            workloadcache.DeploymentInformer
	StatefulSets           workloadcache.StatefulSetInformer
	ReplicaSets            workloadcache.ReplicaSetInformer
	ReplicationControllers workloadcache.ReplicaSetInformer
}

// Controller is the horizontal pod autoscaler controller.
type Controller struct {
	config Config

	cachedTargetQueue, liveTargetQueue *worker.Queue
	fetchQueues                        map[lane]*worker.Queue
	queue                              *worker.Queue

	selectors    *index.Selectors
	podsByLabels *index.ByLabels[*podcache.Pod]
	observations *observations
	notices      *notice.Board

	// mu guards the map. Only the sync of its key uses a history.
	mu        sync.Mutex
	histories map[cache.ObjectName]*history
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) *Controller {
	c := &Controller{
		config:       config,
		fetchQueues:  map[lane]*worker.Queue{},
		selectors:    index.NewSelectors(),
		podsByLabels: index.NewByLabels(config.Pods),
		observations: newObservations(),
		notices:      notice.NewBoard(config.Recorder),
		histories:    map[cache.ObjectName]*history{},
	}
	const name = "horizontalpodautoscaler" // stock's, which dashboards and alerts know
	c.queue = worker.NewQueue(name, config.Workers, c.sync)
	c.cachedTargetQueue = worker.NewQueue(name+"_cached_targets", config.Workers, c.observe)
	c.liveTargetQueue = worker.NewQueue(name+"_live_targets", config.Workers, c.observe).
		Prefer(func(key cache.ObjectName) bool { return !c.observations.last(key).hadSlowTarget() })
	for _, api := range []metricsAPI{resourceAPI, customAPI, externalAPI} {
		for suffix, l := range map[string]lane{"_metrics": {api: api}, "_slow_metrics": {api: api, slow: true}} {
			c.fetchQueues[l] = worker.NewQueue(name+"_"+string(api)+suffix, 2*config.Workers,
				func(ctx context.Context, key cache.ObjectName) error { return c.fetch(ctx, key, l) })
		}
	}
	return c
}

// Run scales targets until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	defer resetGauges()
	queues := []*worker.Queue{c.queue, c.cachedTargetQueue, c.liveTargetQueue}
	return worker.Loop{
		Queues:   slices.AppendSeq(queues, maps.Values(c.fetchQueues)),
		Handlers: []worker.Handler{worker.On[*autoscaler](c.config.Autoscalers, c.autoscalerChanged)},
	}.Run(ctx)
}

// autoscalerChanged ignores a new status, or each write would start another round before the period is over.
func (c *Controller) autoscalerChanged(change worker.Change[*autoscaler]) {
	switch {
	case change.Old == nil:
		autoscalerCount.Inc()
	case change.New == nil:
		autoscalerCount.Dec()
	case sameSpec(change.Old, change.New):
		return
	}
	versions := change.Versions()
	c.observeAfter(versions[len(versions)-1], 0)
}

func sameSpec(a, b *autoscaler) bool {
	return a.UID == b.UID && a.Generation == b.Generation && equality.Semantic.DeepEqual(a.Spec, b.Spec)
}

func (c *Controller) observeAfter(hpa *autoscaler, delay time.Duration) {
	queue := c.liveTargetQueue
	if _, cached := c.cachedTarget(hpa); cached {
		queue = c.cachedTargetQueue
	}
	queue.AddAfter(cache.MetaObjectToName(hpa), delay)
}
