// Package poolstatus answers each ResourcePoolStatusRequest once, and deletes it when it is old.
package poolstatus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	resourcev1 "k8s.io/api/resource/v1"
	resourcev1alpha3 "k8s.io/api/resource/v1alpha3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/devices"
	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// Resource is where the requests are served.
var Resource = resourcev1alpha3.SchemeGroupVersion.WithResource("resourcepoolstatusrequests")

type request = resourcev1alpha3.ResourcePoolStatusRequest

// The names and labels are stock's.
var (
	processed = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "resourcepoolstatusrequest_controller_requests_processed_total", Help: "Attempts to answer a request.",
	}, []string{"driver_name"})
	failed = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "resourcepoolstatusrequest_controller_request_processing_errors_total", Help: "Answers that were not stored.",
	}, []string{"driver_name"})
	duration = metrics.NewHistogramVec(&metrics.HistogramOpts{
		Name: "resourcepoolstatusrequest_controller_request_processing_duration_seconds", Help: "Time to answer a request.",
	}, []string{"driver_name"})
)

func init() {
	legacyregistry.MustRegister(processed, failed, duration)
}

// Config is what the controller needs.
type Config struct {
	Clock clock.PassiveClock

	Requests *resource.Handle[*request]
	Claims   devices.ClaimInformer
	Slices   devices.SliceInformer
	// Rules is nil where DeviceTaintRules are not served.
	Rules devices.RuleInformer
}

// Controller is the ResourcePoolStatusRequest controller.
type Controller struct {
	config       Config
	queue        *worker.Queue
	openByDriver *index.ByKeys[*request]
	slicesByPool *index.ByKeys[*resourcev1.ResourceSlice]
	claimsByPool *index.ByKeys[*resourcev1.ResourceClaim]
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	c := &Controller{config: config}
	c.queue = worker.NewQueue("resourcepoolstatusrequest", 1, c.sync)
	var errs [3]error
	c.slicesByPool, errs[0] = devices.IndexSlices(config.Slices)
	c.claimsByPool, errs[1] = devices.IndexClaimsByPool(config.Claims)
	c.openByDriver, errs[2] = index.NewByKeys(config.Requests.Informer, "reeve.dev/open", func(r *request) []string {
		if r.Status != nil {
			return nil
		}
		return []string{r.Spec.Driver}
	})
	return c, errors.Join(errs[:]...)
}

// Run answers requests until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	return worker.Loop{Queues: []*worker.Queue{c.queue}, Handlers: []worker.Handler{
		worker.Enqueue(c.config.Requests.Informer, c.queue),
		worker.On(c.config.Slices, func(change worker.Change[*resourcev1.ResourceSlice]) {
			for _, open := range c.openByDriver.Under(change.Versions()[0].Spec.Driver) {
				c.queue.Add(cache.MetaObjectToName(open))
			}
		}),
	}}.Run(ctx)
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	r, now := c.config.Requests.Get(key), c.config.Clock.Now()
	if r == nil || r.DeletionTimestamp != nil {
		return nil
	}
	left := expiryOf(r).Sub(now)
	if left <= 0 {
		if err := c.config.Requests.Delete(ctx, r); err != nil && !failure.Gone(err, r.Name) {
			return fmt.Errorf("deleting the request: %w", err)
		}
		return nil
	}
	c.queue.AddAfter(key, left)
	if r.Status != nil {
		return nil
	}
	return c.answer(ctx, r, now)
}

// answer waits while a driver is still publishing one of the pools.
func (c *Controller) answer(ctx context.Context, r *request, now time.Time) error {
	var rules []*resourcev1.DeviceTaintRule
	if c.config.Rules != nil {
		rules = index.All(c.config.Rules)
	}
	names := slices.DeleteFunc(c.slicesByPool.Keys(), func(pool string) bool {
		name, ofDriver := strings.CutPrefix(pool, r.Spec.Driver+"/")
		return !ofDriver || name != ptr.Deref(r.Spec.PoolName, name)
	})
	slices.Sort(names)
	status := &resourcev1alpha3.ResourcePoolStatusRequestStatus{PoolCount: count(len(names))}
	limit := ptr.Deref(r.Spec.Limit, resourcev1alpha3.ResourcePoolStatusRequestLimitDefault)
	for _, name := range names[:min(len(names), int(limit))] {
		p := pool{slices: devices.Current(c.slicesByPool.Under(name)), claims: c.claimsByPool.Under(name), rules: rules}
		if !p.complete() {
			return nil
		}
		status.Pools = append(status.Pools, p.status(ptr.Deref(r.Spec.DefaultPartitionTypeAttribute, "")))
	}
	status.Conditions = []metav1.Condition{{
		Type: resourcev1alpha3.ResourcePoolStatusRequestConditionComplete, Status: metav1.ConditionTrue,
		LastTransitionTime: metav1.NewTime(now), Reason: "CalculationComplete",
		Message: fmt.Sprintf("The status has %d of %d pool(s)", len(status.Pools), len(names)),
	}}

	answered := r.DeepCopy()
	answered.Status = status
	_, err := c.config.Requests.Update(ctx, r, answered, "status")
	processed.WithLabelValues(r.Spec.Driver).Inc()
	duration.WithLabelValues(r.Spec.Driver).Observe(c.config.Clock.Since(now).Seconds())
	if err != nil {
		failed.WithLabelValues(r.Spec.Driver).Inc()
		return fmt.Errorf("writing the answer: %w", err)
	}
	return nil
}

func expiryOf(r *request) time.Time {
	switch {
	case r.Status == nil:
		return r.CreationTimestamp.Add(24 * time.Hour)
	case len(r.Status.Conditions) == 0:
		return r.CreationTimestamp.Add(time.Hour)
	}
	return r.Status.Conditions[0].LastTransitionTime.Add(time.Hour)
}
