// Package servicecidrs marks each ServiceCIDR ready, and keeps a deleted one for as long as a Service needs it.
package servicecidrs

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	metaapply "k8s.io/client-go/applyconfigurations/meta/v1"
	networkingapply "k8s.io/client-go/applyconfigurations/networking/v1"
	networkingclient "k8s.io/client-go/kubernetes/typed/networking/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const (
	finalizer    = "networking.k8s.io/service-cidr-finalizer"
	fieldManager = "service-cidr-controller"
	workers      = 5
	// gracePeriod lets every API server's allocator notice that a range is terminating.
	gracePeriod = 10 * time.Second
	// batchDelay is how long the deletion of an address waits for others, since each sync looks at them all.
	batchDelay = time.Second
)

// The messages must be stock's to the letter, or it would rewrite them at a hand-back.
var (
	ready = metav1.Condition{Status: metav1.ConditionTrue, Message: "Kubernetes Service CIDR is ready"}
	held  = metav1.Condition{
		Status:  metav1.ConditionFalse,
		Reason:  networkingv1.ServiceCIDRReasonTerminating,
		Message: "There are still IPAddresses referencing the ServiceCIDR, please remove them or create a new ServiceCIDR",
	}
)

// Allocated selects the IPAddresses that the API server has given to Services.
var Allocated = labels.SelectorFromSet(labels.Set{networkingv1.LabelManagedBy: "ipallocator.k8s.io"})

type serviceCIDR = networkingv1.ServiceCIDR

// Config is what the controller needs.
type Config struct {
	Client networkingclient.NetworkingV1Interface
	Clock  clock.PassiveClock
	Ranges cache.TypedSharedIndexInformer[*serviceCIDR]
	// Addresses must cache only those that are Allocated.
	Addresses cache.TypedSharedIndexInformer[*metav1.PartialObjectMetadata]
}

// Controller is the ServiceCIDR controller.
type Controller struct {
	config  Config
	queue   *worker.Queue
	byState *index.ByKeys[*serviceCIDR]
}

// The keys of byState.
const staying, terminating = "staying", "terminating"

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	byState, err := index.NewByKeys(config.Ranges, "reeve.dev/state", func(cidr *serviceCIDR) []string {
		if cidr.DeletionTimestamp != nil {
			return []string{terminating}
		}
		return []string{staying}
	})
	if err != nil {
		return nil, err
	}
	c := &Controller{config: config, byState: byState}
	c.queue = worker.NewQueue("ipaddresses", workers, c.sync)
	return c, nil
}

// Run keeps ranges until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	return worker.Loop{
		Queues: []*worker.Queue{c.queue},
		Handlers: []worker.Handler{
			worker.On(c.config.Ranges, func(change worker.Change[*serviceCIDR]) {
				// A range that comes or goes changes which addresses hold the terminating ones.
				for _, cidr := range append(c.byState.Under(terminating), change.Versions()[0]) {
					c.queue.Add(cache.MetaObjectToName(cidr))
				}
			}),
			worker.On(c.config.Addresses, func(change worker.Change[*metav1.PartialObjectMetadata]) {
				address, _ := netip.ParseAddr(change.Versions()[0].Name) // the zero address is in no range
				for _, cidr := range c.byState.Under(terminating) {
					if Contains(cidr, address) {
						c.queue.AddBatched(cache.MetaObjectToName(cidr), batchDelay)
					}
				}
			}),
		},
	}.Run(ctx)
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) (err error) {
	cidr, found := index.Get(c.config.Ranges, key)
	switch {
	case !found:
	case cidr.DeletionTimestamp != nil:
		err = c.release(ctx, cidr)
	case !slices.Contains(cidr.Finalizers, finalizer):
		err = c.setFinalizers(ctx, cidr, append(slices.Clone(cidr.Finalizers), finalizer)) // its event brings the key back
	default:
		err = c.setReady(ctx, cidr, ready)
	}
	if failure.Gone(err, key.Name) {
		return nil // or it has changed, which brings the key back
	}
	return err
}

func (c *Controller) release(ctx context.Context, cidr *serviceCIDR) error {
	if !slices.Contains(cidr.Finalizers, finalizer) {
		return nil
	}
	others := c.byState.Under(staying)
	if slices.ContainsFunc(c.config.Addresses.GetStore().ListKeys(),
		func(address string) bool { return Holds(address, cidr, others) }) {
		return c.setReady(ctx, cidr, held)
	}
	if left := cidr.DeletionTimestamp.Add(gracePeriod).Sub(c.config.Clock.Now()); left > 0 {
		c.queue.AddAfter(cache.MetaObjectToName(cidr), left)
		return nil
	}
	if err := c.confirmUnused(ctx, cidr); err != nil {
		return err
	}
	err := c.setFinalizers(ctx, cidr,
		slices.DeleteFunc(slices.Clone(cidr.Finalizers), func(name string) bool { return name == finalizer }))
	if err == nil {
		klog.FromContext(ctx).Info("Released the range, which no Service needs")
	}
	return err
}

// confirmUnused reads live, since the range cannot be brought back and either cache may be behind.
func (c *Controller) confirmUnused(ctx context.Context, cidr *serviceCIDR) error {
	list, err := c.config.Client.ServiceCIDRs().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing the ranges: %w", err)
	}
	all := resource.Pointers(list.Items)
	addresses := pager.New(func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
		return c.config.Client.IPAddresses().List(ctx, opts)
	})
	return addresses.EachListItem(ctx, metav1.ListOptions{LabelSelector: Allocated.String()},
		func(address runtime.Object) error {
			if Holds(address.(*networkingv1.IPAddress).Name, cidr, all) {
				return failure.ErrStale
			}
			return nil
		})
}

func (c *Controller) setFinalizers(ctx context.Context, cidr *serviceCIDR, finalizers []string) error {
	edited := cidr.DeepCopy()
	edited.Finalizers = finalizers
	patch, err := resource.MergePatch(cidr, edited)
	if err == nil {
		_, err = c.config.Client.ServiceCIDRs().Patch(ctx, cidr.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	if err != nil {
		return fmt.Errorf("setting its finalizers: %w", err)
	}
	return nil
}

func (c *Controller) setReady(ctx context.Context, cidr *serviceCIDR, want metav1.Condition) error {
	have := meta.FindStatusCondition(cidr.Status.Conditions, networkingv1.ServiceCIDRConditionReady)
	if have != nil && have.Status == want.Status && have.Reason == want.Reason {
		return nil
	}
	status := networkingapply.ServiceCIDR(cidr.Name).WithUID(cidr.UID).WithResourceVersion(cidr.ResourceVersion).
		WithStatus(networkingapply.ServiceCIDRStatus().WithConditions(metaapply.Condition().
			WithType(networkingv1.ServiceCIDRConditionReady).WithStatus(want.Status).WithReason(want.Reason).
			WithMessage(want.Message).WithLastTransitionTime(metav1.NewTime(c.config.Clock.Now()))))
	_, err := c.config.Client.ServiceCIDRs().
		ApplyStatus(ctx, status, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	if err != nil {
		return fmt.Errorf("applying its status: %w", err)
	}
	return nil
}
