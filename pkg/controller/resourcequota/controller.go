// Package resourcequota keeps each ResourceQuota's status, against which the API server admits objects.
//
// Handlers keep running sums for each namespace, so an event costs the same however many objects that has.
package resourcequota

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/staging/metacache"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const namespaceIndex = "reeve.dev/counted-in"

// Config is what the controller needs.
type Config struct {
	Client  corev1client.ResourceQuotasGetter
	Clock   clock.PassiveClock
	Workers int
	// SyncPeriod is how long a leaked charge can stay in a quota that never stops admitting objects. 0 is for ever.
	SyncPeriod time.Duration

	Quotas cache.TypedSharedIndexInformer[*corev1.ResourceQuota]
	// The other informers need not have synced. One that cannot holds back only the keys that count its objects.
	Pods         podcache.Informer
	Services     cache.TypedSharedIndexInformer[*corev1.Service]
	VolumeClaims cache.TypedSharedIndexInformer[*corev1.PersistentVolumeClaim]
	// DeviceClaims is nil if they are not served, and DeviceClasses unless they count as extended resources.
	DeviceClaims  cache.TypedSharedIndexInformer[*resourcev1.ResourceClaim]
	DeviceClasses cache.TypedSharedIndexInformer[*resourcev1.DeviceClass]
	// Caches has the objects of all other resources, and says of those above whether they are ready.
	Caches *metacache.Set
}

// Controller is the quota controller.
type Controller struct {
	config Config
	// priority has the quotas whose limits are not yet in force, for which admission may be refusing everything.
	primary, priority *worker.Queue
	// stuckPods has the keys of pods, for when their charge ends.
	stuckPods *worker.Queue
	// extended is nil unless ResourceClaims count as extended resources.
	extended *extendedResources

	mu          sync.Mutex
	namespaces  map[string]*namespaceUsage
	terminating map[cache.ObjectName]terminatingPod
	// replayed has the resources whose handlers have seen all that was cached at the start.
	replayed sets.Set[schema.GroupResource]
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (c *Controller, err error) {
	c = &Controller{
		config:      config,
		namespaces:  map[string]*namespaceUsage{},
		terminating: map[cache.ObjectName]terminatingPod{},
		replayed:    sets.New[schema.GroupResource](),
	}
	if config.DeviceClasses != nil {
		if c.extended, err = newExtendedResources(config); err != nil {
			return nil, err
		}
	}
	c.primary = worker.NewQueue("resourcequota_primary", config.Workers, c.sync)
	c.priority = worker.NewQueue("resourcequota_priority", config.Workers, c.sync)
	c.stuckPods = worker.NewQueue("resourcequota_terminating_pods", 1, c.endCharge)
	return c, nil
}

// Run keeps quotas until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	handlers := []worker.Handler{
		worker.On(c.config.Quotas, c.quotaChanged),
		summing(c, pods, c.config.Pods, c.podChanged),
		summing(c, services, c.config.Services, charging(c, ServiceCharge)),
		summing(c, volumeClaims, c.config.VolumeClaims, charging(c, VolumeClaimCharge)),
	}
	if c.config.DeviceClaims != nil {
		handlers = append(handlers, summing(c, deviceClaims, c.config.DeviceClaims, c.deviceClaimChanged))
	}
	if c.extended != nil {
		handlers = append(handlers, summing(c, deviceClasses, c.config.DeviceClasses, c.deviceClassChanged))
	}
	subscriber := metacache.Subscriber{
		Wants:      c.wants,
		Indexers:   cache.Indexers{namespaceIndex: countedIn},
		OnEvent:    c.objectChanged,
		OnSnapshot: c.cachesChanged,
	}
	return worker.Loop{
		Queues:   []*worker.Queue{c.priority, c.primary, c.stuckPods},
		Handlers: handlers,
		Sources: []func(context.Context) error{
			func(ctx context.Context) error { return c.config.Caches.Run(ctx, subscriber) },
		},
	}.Run(ctx)
}

func (c *Controller) wants(resource metav1.APIResource) bool {
	return Countable(resource) ||
		c.extended != nil && schema.GroupResource{Group: resource.Group, Resource: resource.Name} == deviceClasses
}

// Countable reports whether a quota can count a resource that can be listed and watched.
func Countable(resource metav1.APIResource) bool {
	isEvents := resource.Name == "events" && (resource.Group == corev1.GroupName || resource.Group == "events.k8s.io")
	return resource.Namespaced && !isEvents &&
		slices.Contains(resource.Verbs, "create") && slices.Contains(resource.Verbs, "delete")
}

// countedIn leaves out pods, which are many and have running sums.
func countedIn(obj any) ([]string, error) {
	if _, isPod := obj.(*podcache.Pod); isPod {
		return nil, nil
	}
	return []string{obj.(metav1.Object).GetNamespace()}, nil
}
