// Package endpointslice keeps the EndpointSlices of each Service that selects pods.
package endpointslice

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	discoveryinformers "k8s.io/client-go/informers/discovery/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"

	"github.com/reeve-k8s/reeve/pkg/internal/backends"
	"github.com/reeve-k8s/reeve/pkg/internal/nodeinfo"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// managerName is stock's. With any other, a takeover would leave two sets of slices.
const managerName = "endpointslice-controller.k8s.io"

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Recorder record.EventRecorder
	// Workers is how many Services are synced at once.
	Workers int
	// BatchPeriod is how long a pod's change waits for others to join it.
	BatchPeriod time.Duration
	// MaxEndpointsPerSlice is how far a slice is filled. It must be at least 1.
	MaxEndpointsPerSlice int

	Services coreinformers.ServiceIndexInformer
	Slices   discoveryinformers.EndpointSliceIndexInformer
	Nodes    coreinformers.NodeIndexInformer
	Pods     podcache.Informer
}

// Controller is the EndpointSlice controller.
type Controller struct {
	config    Config
	publisher *backends.Publisher[*discoveryv1.EndpointSlice]
	nodes     *nodeReader

	slicesByService *index.ByKeys[*discoveryv1.EndpointSlice]
	servicesByMode  *index.ByKeys[*corev1.Service]
	podsByNode      *index.ByKeys[*podcache.Pod]

	notices *notice.Board
	// sharing holds the keys of the Services whose hints were last shared by capacity.
	sharing sync.Map
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	if config.MaxEndpointsPerSlice < 1 {
		return nil, errors.New("a slice must be allowed at least one endpoint")
	}
	c := &Controller{config: config, nodes: &nodeReader{nodes: config.Nodes}, notices: notice.NewBoard(config.Recorder)}
	var errs [3]error
	c.slicesByService, errs[0] = backends.SlicesByService(config.Slices)
	c.servicesByMode, errs[1] = index.NewByKeys[*corev1.Service](config.Services, "reeve.dev/topology-mode", modesOf)
	c.podsByNode, errs[2] = nodeinfo.IndexPods(config.Pods)
	c.publisher = backends.NewPublisher(backends.Config{
		Queue:   "endpoint_slice", // stock's name, which dashboards and alerts know
		Workers: config.Workers, BatchPeriod: config.BatchPeriod,
		Services: config.Services, Pods: config.Pods,
		LiveServices: config.Client.CoreV1(),
	}, backends.Sink[*discoveryv1.EndpointSlice]{
		Informer: config.Slices,
		Writer: func(namespace string) backends.Writer[*discoveryv1.EndpointSlice] {
			return config.Client.DiscoveryV1().EndpointSlices(namespace)
		},
		REST: config.Client.DiscoveryV1().RESTClient(), Resource: "endpointslices",
		ServiceOf: serviceOf,
		Cached:    c.cached,
	}, c.sync)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return c, nil
}

// Run keeps EndpointSlices until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	defer gauges.Reset()
	defer distributions.reset()
	return c.publisher.Run(ctx, worker.On[*corev1.Node](c.config.Nodes, c.nodeChanged))
}

// serviceOf disowns a slice that is being deleted, so that its endpoints find another.
func serviceOf(slice *discoveryv1.EndpointSlice) (service cache.ObjectName, ours bool) {
	service = backends.ServiceOf(slice)
	return service, service.Name != "" && slice.Labels[discoveryv1.LabelManagedBy] == managerName &&
		slice.DeletionTimestamp == nil
}

func (c *Controller) cached(service cache.ObjectName) []*discoveryv1.EndpointSlice {
	return c.slicesByService.Under(service.String())
}
