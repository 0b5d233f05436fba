package manager

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/resource"
)

// CustomResource describes a custom resource that has a Go type, T.
type CustomResource[T resource.Object] struct {
	Resource schema.GroupVersionResource
	// AddToScheme registers T and its list.
	AddToScheme func(*runtime.Scheme) error
	// Trim, if set, drops what need not be cached. All who use T share the
	// cache, so they must use the same function. It must keep the owners and the
	// finalizers, which the garbage collector reads.
	Trim func(T)
}

// Handle returns the resource's shared cache and the controller's client for it,
// or a Waiting error if it is not served.
func (c CustomResource[T]) Handle(cc ControllerContext) (*resource.Handle[T], error) {
	if err := cc.AvailableResources.Require(c.Resource); err != nil {
		return nil, err
	}
	factory := cc.InformerFactory
	scheme := runtime.NewScheme()
	if err := c.AddToScheme(scheme); err != nil {
		return nil, fmt.Errorf("registering %s: %w", c.Resource.GroupResource(), err)
	}
	parameters := runtime.NewParameterCodec(scheme)
	reader, err := c.restClient(factory.clients.watching, scheme)
	if err != nil {
		return nil, err
	}
	writer, err := c.restClient(cc.ClientBuilder.config, scheme)
	if err != nil {
		return nil, err
	}
	empty := func() T { return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T) }
	informer := factory.informer(c.Resource, reflect.TypeFor[T](), func(cache.Store) informers.Source {
		source := cache.NewFilteredListWatchFromClient(reader, c.Resource.Resource, factory.filter.Namespace, factory.tweak)
		return informers.Source{ListerWatcher: source, Example: empty(), Transform: c.trim}
	})
	return resource.NewHandle(cache.NewTypedSharedIndexInformer[T](informer), func(namespace string) *gentype.Client[T] {
		return gentype.NewClient(c.Resource.Resource, writer, parameters, namespace, empty)
	}), nil
}

// OptionalHandle is Handle for a resource that the controller can do without.
// It returns nil while the resource is not served.
func (c CustomResource[T]) OptionalHandle(cc ControllerContext) (*resource.Handle[T], error) {
	if !cc.AvailableResources.Has(c.Resource) {
		return nil, nil //nolint:nilnil // as documented
	}
	return c.Handle(cc)
}

func (c CustomResource[T]) trim(obj any) (any, error) {
	if typed, ok := obj.(T); ok && c.Trim != nil {
		c.Trim(typed)
	}
	return informers.DropManagedFields(obj)
}

func (c CustomResource[T]) restClient(config *rest.Config, scheme *runtime.Scheme) (rest.Interface, error) {
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", new(c.Resource.GroupVersion())
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("building a client for %s: %w", c.Resource.GroupResource(), err)
	}
	return client, nil
}
