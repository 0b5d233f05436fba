package manager

import (
	"context"
	"reflect"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// InformerFactory hands out informers that all controllers share. One starts
// when a start function that asked for it succeeds, and stops with its last
// user. Asking twice, or adding an index of the same name twice, is harmless.
type InformerFactory struct {
	scope    *informers.Scope
	clients  *daemonClients
	filter   informers.Filter
	optional bool
	// inspected reports whether the guard reads a resource's managed fields, before the cache drops them.
	inspected func(schema.GroupResource) bool
}

// WithLabels returns a factory whose informers cache only what selector
// matches. Compact pods are never filtered.
func (f InformerFactory) WithLabels(selector labels.Selector) InformerFactory {
	f.filter.Labels = selector.String()
	return f
}

// WithName returns a factory whose informers cache only objects of this name.
func (f InformerFactory) WithName(name string) InformerFactory {
	f.filter.Fields = fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
	return f
}

// InNamespace returns a factory whose informers cache only one namespace. Ask it only for namespaced resources.
func (f InformerFactory) InNamespace(namespace string) InformerFactory {
	f.filter.Namespace = namespace
	return f
}

// Optional returns a factory whose informers the controller does not wait for, at its start or when their watches
// break. It must ask AllCaches whether one is ready, and listen to it with an optional handler.
func (f InformerFactory) Optional() InformerFactory {
	f.optional = true
	return f
}

// Pods returns the cache of compact pods.
func (f InformerFactory) Pods() podcache.Informer {
	key := informers.Key{Resource: corev1.SchemeGroupVersion.WithResource("pods"), Type: reflect.TypeFor[*podcache.Pod]()}
	return cache.NewTypedSharedIndexInformer[*podcache.Pod](f.shared(key, func(store cache.Store) informers.Source {
		pods := f.clients.pods
		return informers.Source{ListerWatcher: pods.ListerWatcher(), Example: &corev1.Pod{}, Transform: pods.Transform(store)}
	}))
}

// PodSource reads compact pods live, for a step that cannot be undone.
func (f InformerFactory) PodSource() *podcache.Source {
	return f.clients.pods
}

// LeaseSource reads Leases live, which not every controller's own role allows. It lists them
// by name, since kube-controller-manager's identity may list everything, but get few things.
func (f InformerFactory) LeaseSource() func(context.Context, string, metav1.GetOptions) (*coordinationv1.Lease, error) {
	leases := f.clients.typed.CoordinationV1().Leases(f.filter.Namespace)
	return func(ctx context.Context, name string, opts metav1.GetOptions) (*coordinationv1.Lease, error) {
		list, err := leases.List(
			ctx,
			metav1.SingleObject(metav1.ObjectMeta{Name: name, ResourceVersion: opts.ResourceVersion}),
		)
		if err != nil {
			return nil, err
		} else if len(list.Items) == 0 {
			return nil, apierrors.NewNotFound(coordinationv1.Resource("leases"), name)
		}
		return &list.Items[0], nil
	}
}

// Dynamic returns an informer for any resource. Require the resource first.
func (f InformerFactory) Dynamic(
	resource schema.GroupVersionResource,
) cache.TypedSharedIndexInformer[*unstructured.Unstructured] {
	type object = *unstructured.Unstructured
	build := func(cache.Store) informers.Source {
		return informers.Source{
			ListerWatcher: informers.ListWatch(f.clients.dynamic.Resource(resource).Namespace(f.filter.Namespace), f.tweak),
			Example:       &unstructured.Unstructured{}, Transform: informers.DropManagedFields,
		}
	}
	return cache.NewTypedSharedIndexInformer[object](f.informer(resource, reflect.TypeFor[object](), build))
}

func (f InformerFactory) informer(
	resource schema.GroupVersionResource, holds reflect.Type, build informers.Build,
) cache.SharedIndexInformer {
	return f.shared(informers.Key{Resource: resource, Filter: f.filter, Type: holds}, build)
}

func (f InformerFactory) shared(key informers.Key, build informers.Build) cache.SharedIndexInformer {
	if f.optional {
		return f.scope.OptionalInformer(key, build)
	}
	return f.scope.Informer(key, build)
}

func (f InformerFactory) tweak(opts *metav1.ListOptions) {
	f.filter.Select(opts)
	// A reflector's first list accepts any age. Asking for the newest is what
	// lets a leader trust a cache that it started itself.
	if opts.ResourceVersion == "0" {
		opts.ResourceVersion = ""
	}
}
