// Package endpointslicemirroring copies the Endpoints of each Service that has no selector into EndpointSlices.
package endpointslicemirroring

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"

	"github.com/reeve-k8s/reeve/pkg/internal/backends"
	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Recorder record.EventRecorder
	Workers  int
	// MaxEndpointsPerSubset is at most what a slice can hold.
	MaxEndpointsPerSubset int
	// BatchPeriod is how long a change of an Endpoints object waits for others.
	BatchPeriod time.Duration

	Services  cache.TypedSharedIndexInformer[*corev1.Service]
	Endpoints cache.TypedSharedIndexInformer[*corev1.Endpoints]
	Slices    cache.TypedSharedIndexInformer[*discoveryv1.EndpointSlice]
}

// Controller is the mirroring controller.
type Controller struct {
	config  Config
	queue   *worker.Queue
	mirrors *index.ByKeys[*discoveryv1.EndpointSlice]
	notices *notice.Board
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	mirrors, err := index.NewByKeys(config.Slices, "reeve.dev/mirror-of", func(slice *discoveryv1.EndpointSlice) []string {
		if source, isMirror := sourceOf(slice); isMirror {
			return []string{source.String()}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	c := &Controller{config: config, mirrors: mirrors, notices: notice.NewBoard(config.Recorder)}
	c.queue = worker.NewQueue("endpoint_slice_mirroring", config.Workers, c.sync)
	return c, nil
}

func sourceOf(slice *discoveryv1.EndpointSlice) (source cache.ObjectName, isMirror bool) {
	source = cache.NewObjectName(slice.Namespace, slice.Labels[discoveryv1.LabelServiceName])
	return source, source.Name != "" && slice.Labels[discoveryv1.LabelManagedBy] == ManagedBy
}

// Run mirrors until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	defer gauges.Reset()
	return worker.Loop{
		Queues: []*worker.Queue{c.queue},
		Handlers: []worker.Handler{
			worker.On(c.config.Services, c.serviceChanged),
			worker.On(c.config.Endpoints, c.endpointsChanged),
			worker.On(c.config.Slices, c.sliceChanged),
		},
	}.Run(ctx)
}

func (c *Controller) serviceChanged(change worker.Change[*corev1.Service]) {
	for _, service := range change.Versions() {
		if service.Spec.Selector == nil {
			c.queue.Add(cache.MetaObjectToName(service))
		}
	}
}

// endpointsChanged drops the many changes of Services that have a selector. If that goes, the Service's event comes.
func (c *Controller) endpointsChanged(change worker.Change[*corev1.Endpoints]) {
	key := cache.MetaObjectToName(change.Versions()[0])
	if service, found := index.Get(c.config.Services, key); found && service.Spec.Selector == nil {
		c.queue.AddAfter(key, c.config.BatchPeriod)
	}
}

func (c *Controller) sliceChanged(change worker.Change[*discoveryv1.EndpointSlice]) {
	for _, slice := range change.Versions() {
		if source, isMirror := sourceOf(slice); isMirror {
			c.queue.Add(source)
		}
	}
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	defer func(began time.Time) { syncDuration.Observe(time.Since(began).Seconds()) }(time.Now())
	service, _ := index.Get(c.config.Services, key)
	endpoints, _ := index.Get(c.config.Endpoints, key)
	existing := c.mirrors.Under(key.String())
	if WhyNotMirrored(service, endpoints) != "" {
		c.notices.Forget(key)
		gauges.Set(key, backends.SliceCounts{})
		return c.deleteAll(ctx, key, existing)
	}

	mirror := NewMirror(endpoints.Subsets, c.config.MaxEndpointsPerSubset)
	w := plan(endpoints, mirror, existing)
	current := backends.SliceCounts{
		Slices: len(existing) + len(w.create) - len(w.delete), DesiredSlices: len(mirror.slices),
	}
	for _, slice := range mirror.slices {
		current.Endpoints += len(slice.endpoints)
	}
	gauges.Set(key, current)
	addressesSkipped.Observe(float64(mirror.Invalid + mirror.Dropped))
	endpointsAdded.Observe(float64(w.added))
	endpointsUpdated.Observe(float64(w.updated))
	endpointsRemoved.Observe(float64(w.removed))

	err := c.apply(ctx, w)
	c.notices.Show(notice.About(endpointsKind, endpoints), w.any(), c.warnings(mirror, err)...)
	return failure.Blame(err)
}

func (c *Controller) warnings(mirror Mirror, err error) (warnings []notice.Notice) {
	if mirror.Invalid > 0 {
		warnings = append(warnings, notice.Warning("InvalidIPAddress",
			fmt.Sprintf("%d addresses are not mirrored, since they are no IP addresses", mirror.Invalid)))
	}
	if mirror.Dropped > 0 {
		warnings = append(warnings, notice.Warning("TooManyAddressesToMirror",
			fmt.Sprintf("%d addresses are not mirrored, since a subset has more than %d",
				mirror.Dropped, c.config.MaxEndpointsPerSubset)))
	}
	if err != nil && !apierrors.IsConflict(err) {
		warnings = append(warnings, notice.Warning("FailedToUpdateEndpointSlices", err.Error()))
	}
	return warnings
}

// deleteAll reads the inputs live first: a slice's event can come before theirs, and without it traffic stops.
func (c *Controller) deleteAll(ctx context.Context, key cache.ObjectName, existing []*discoveryv1.EndpointSlice) error {
	w := plan(nil, Mirror{}, existing)
	if !w.any() {
		return nil
	}
	core := c.config.Client.CoreV1()
	service, serviceErr := core.Services(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	endpoints, endpointsErr := core.Endpoints(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if !failure.Gone(serviceErr, key.Name) && !failure.Gone(endpointsErr, key.Name) {
		if err := errors.Join(serviceErr, endpointsErr); err != nil {
			return fmt.Errorf("reading the Service and its Endpoints: %w", err)
		} else if WhyNotMirrored(service, endpoints) == "" {
			return failure.ErrStale
		}
	}
	return c.apply(ctx, w)
}

// apply deletes last, so that an address that moves is always in some slice.
func (c *Controller) apply(ctx context.Context, w writes) error {
	client := c.config.Client.DiscoveryV1().EndpointSlices
	for _, slice := range w.create {
		if _, err := client(slice.Namespace).Create(ctx, slice, metav1.CreateOptions{}); failure.NamespaceClosed(err) {
			return nil
		} else if err != nil {
			return fmt.Errorf("creating a slice: %w", err)
		}
		changes.WithLabelValues("create").Inc()
	}
	for _, slice := range w.update {
		if _, err := client(slice.Namespace).Update(ctx, slice, metav1.UpdateOptions{}); failure.Gone(err, slice.Name) {
			return failure.ErrStale
		} else if err != nil {
			return fmt.Errorf("updating slice %s: %w", slice.Name, err)
		}
		changes.WithLabelValues("update").Inc()
	}
	for _, slice := range w.delete {
		err := client(slice.Namespace).Delete(ctx, slice.Name, *metav1.NewPreconditionDeleteOptions(string(slice.UID)))
		if err == nil {
			changes.WithLabelValues("delete").Inc()
		} else if !failure.Gone(err, slice.Name) {
			return fmt.Errorf("deleting slice %s: %w", slice.Name, err)
		}
	}
	return nil
}
