// Package kube is the plugin's way to a cluster, with the user's own credentials.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/scale"

	"github.com/reeve-k8s/reeve/pkg/controller/podautoscaler"
)

const requestTimeout = 30 * time.Second

// Cluster holds the clients. It sends no request until one is used.
type Cluster struct {
	kubernetes.Interface
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	Clock    *ServerClock

	// Mapper, Scales and Metrics use discovery, and only once they are asked.
	Mapper     meta.RESTMapper
	Scales     scale.ScalesGetter
	Metrics    *podautoscaler.MetricsClient
	scaleKinds scaleKinds
}

// New returns the clients for config.
func New(config *rest.Config) (*Cluster, error) {
	c := &Cluster{Clock: &ServerClock{}}
	config = rest.CopyConfig(config)
	config.Wrap(c.Clock.follow)
	config.QPS = -1 // Each bounds the requests in flight
	config.Timeout = cmp.Or(config.Timeout, requestTimeout)
	config.WarningHandlerWithContext = rest.NoWarnings{}

	var typedErr, dynamicErr, metadataErr error
	c.Interface, typedErr = kubernetes.NewForConfig(config)
	c.Dynamic, dynamicErr = dynamic.NewForConfig(config)
	c.Metadata, metadataErr = metadata.NewForConfig(config)
	if err := cmp.Or(typedErr, dynamicErr, metadataErr); err != nil {
		return nil, err
	}
	// Not kubectl's cache on disk, which may be hours older than a CRD.
	resources := memory.NewMemCacheClient(c.Discovery())
	c.Mapper, c.scaleKinds = restmapper.NewDeferredDiscoveryRESTMapper(
		resources,
	), scaleKinds{
		scale.NewDiscoveryScaleKindResolver(resources),
	}
	var scalesErr, metricsErr error
	c.Metrics, metricsErr = podautoscaler.NewMetricsClient(config, c.Mapper)
	c.Scales, scalesErr = scale.NewForConfig(config, c.Mapper, dynamic.LegacyAPIPathResolverFunc, c.scaleKinds)
	return c, cmp.Or(scalesErr, metricsErr)
}

// scaleKinds has plainer words than client-go for an owner that cannot be scaled.
type scaleKinds struct {
	scale.ScaleKindResolver
}

func (k scaleKinds) ScaleForResource(resource schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	kind, err := k.ScaleKindResolver.ScaleForResource(resource)
	if err != nil {
		return kind, fmt.Errorf("%s cannot be scaled", resource.GroupResource())
	}
	return kind, nil
}

// Serves reports whether the API server has a resource. Any user may ask.
func (c *Cluster) Serves(ctx context.Context, resource schema.GroupVersionResource) (bool, error) {
	var list metav1.APIResourceList
	err := c.Discovery().RESTClient().Get().AbsPath("/apis", resource.Group, resource.Version).Do(ctx).Into(&list)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return slices.ContainsFunc(
		list.APIResources,
		func(served metav1.APIResource) bool { return served.Name == resource.Resource },
	), err
}

// Release returns the API server's version.
func (c *Cluster) Release() (*version.Version, error) {
	info, err := c.Discovery().ServerVersion()
	if err != nil {
		return nil, err
	}
	release, err := version.ParseGeneric(info.GitVersion)
	if err != nil {
		return nil, fmt.Errorf("reading the server's version: %w", err)
	}
	return release, nil
}

// Describe puts an error from the API server, or from the way to it, in one line.
func Describe(err error) string {
	var unreachable *url.Error
	var status apierrors.APIStatus
	switch {
	case errors.As(err, &unreachable):
		return fmt.Sprintf("cannot reach the API server: %v", unreachable.Err)
	case apierrors.IsUnauthorized(err):
		return "the API server does not accept your credentials"
	case apierrors.IsForbidden(err) && errors.As(err, &status):
		return "you lack a right: " + status.Status().Message
	}
	return err.Error()
}
