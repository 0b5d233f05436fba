// Package catalog keeps a current picture of the resources that the API server
// serves.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/internal/notify"
)

const (
	// Discovery trails a CRD's watch event by a moment, more so behind a load
	// balancer. So after an event the pause between reads starts short and
	// doubles, up to the slow poll that notices aggregated APIs.
	shortestPause = 100 * time.Millisecond
	longestPause  = 30 * time.Second
	// retryPause separates tries while discovery fails.
	retryPause     = time.Second
	requestTimeout = 30 * time.Second
)

var (
	crds = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

	// ErrNotAskedYet is Err's answer until the first try has ended.
	ErrNotAskedYet = errors.New("no answer yet")
)

// Catalog follows discovery. Views and mappers may be used once Err is nil.
type Catalog struct {
	discovery *discovery.DiscoveryClient
	metadata  metadata.Interface
	changes   *notify.Signal

	current  atomic.Pointer[snapshot]
	firstErr atomic.Pointer[error]
}

// New returns a catalog that tells changes of each new picture.
func New(discovery *discovery.DiscoveryClient, metadata metadata.Interface, changes *notify.Signal) *Catalog {
	c := &Catalog{discovery: discovery, metadata: metadata, changes: changes}
	c.firstErr.Store(&ErrNotAskedYet)
	return c
}

// Err says why there is no picture yet. Once there is one, it stays nil.
func (c *Catalog) Err() error {
	if c.current.Load() != nil {
		return nil
	}
	return *c.firstErr.Load()
}

// Run refreshes the picture until ctx ends. Without watchCRDs, it only polls.
func (c *Catalog) Run(ctx context.Context, set *informers.Set, watchCRDs bool) {
	crdChanged := make(chan struct{}, 1)
	for pause := longestPause; ; pause = min(2*pause, longestPause) {
		if err := c.refresh(ctx); err != nil {
			klog.FromContext(ctx).V(2).Info("Discovery failed", "err", err)
			pause = retryPause
		} else if watchCRDs {
			// Not sooner, or an absent API server would put the watch into a long back-off.
			watchCRDs = false
			go c.watchCRDs(ctx, set, crdChanged)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
			continue
		case <-crdChanged:
		}
		// Let a burst of CRDs pass, so that it costs few reads.
		pause = shortestPause
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (c *Catalog) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	defer c.changes.Broadcast()

	previous := c.current.Load()
	// A server that is starting answers discovery before it has loaded its CRDs.
	starting := previous != nil && c.discovery.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() != nil
	groups, lists, err := c.discovery.ServerGroupsAndResourcesWithContext(ctx)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		c.firstErr.Store(&err)
		return err
	}
	release, err := c.readRelease(ctx)
	if err != nil {
		c.firstErr.Store(&err)
		return err
	}
	c.current.Store(
		previous.next(answer{release: release, groups: groups, lists: lists, failed: failed, incomplete: starting}),
	)
	return nil
}

func (c *Catalog) readRelease(ctx context.Context) (*version.Version, error) {
	info, err := c.discovery.ServerVersionWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the server's version: %w", err)
	}
	if info.EmulationMinor != "" {
		return version.ParseMajorMinor(info.EmulationMajor + "." + info.EmulationMinor)
	}
	return version.ParseMajorMinor(info.GitVersion)
}

func (c *Catalog) watchCRDs(ctx context.Context, set *informers.Set, changed chan<- struct{}) {
	type crd = *metav1.PartialObjectMetadata
	signal := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	build := func(cache.Store) informers.Source {
		return informers.Source{
			ListerWatcher: informers.ListWatch(c.metadata.Resource(crds), informers.Filter{}.Select),
			Example:       &metav1.PartialObjectMetadata{},
			Transform: func(obj any) (any, error) {
				// kubectl's last-applied annotation holds the whole schema.
				if definition, ok := obj.(crd); ok {
					definition.Annotations, definition.ManagedFields = nil, nil
				}
				return obj, nil
			},
		}
	}
	err := set.Maintain(ctx, func(_ context.Context, scope *informers.Scope) error {
		informer := scope.Informer(informers.Key{Resource: crds, Type: reflect.TypeFor[Catalog]()}, build)
		_, err := cache.NewTypedSharedIndexInformer[crd](
			informer,
		).AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[crd]{
			AddFunc:    func(crd) { signal() },
			UpdateFunc: func(_, _ crd) { signal() },
			DeleteFunc: func(cache.DeletedObject[crd]) { signal() },
		})
		return err
	})
	if err != nil {
		klog.FromContext(ctx).Error(err, "Cannot watch CRDs, so changes show at the next poll", "period", longestPause)
	}
}
