package informers

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// Source is where a cache gets its objects.
type Source struct {
	cache.ListerWatcher
	// Example has the type of those objects, and Transform turns each into what the cache holds.
	Example   runtime.Object
	Transform cache.TransformFunc
}

// Build returns the source for a store that is still empty.
type Build func(cache.Store) Source

// Client is a typed, dynamic or metadata client of one resource, whose lists are of type L.
type Client[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// ListWatch reads through client, with options that tweak has changed.
func ListWatch[L runtime.Object](client Client[L], tweak func(*metav1.ListOptions)) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
			tweak(&opts)
			return client.List(ctx, opts)
		},
		WatchFuncWithContext: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
			tweak(&opts)
			return client.Watch(ctx, opts)
		},
	}
}

// Typed is the Build for what a filter lets through of one of clientset's resources.
func Typed[L runtime.Object](
	clientset kubernetes.Interface, client Client[L], filter Filter, example runtime.Object, transform cache.TransformFunc,
) Build {
	source := cache.ToListWatcherWithWatchListSemantics(ListWatch(client, filter.Select), clientset)
	return func(cache.Store) Source { return Source{ListerWatcher: source, Example: example, Transform: transform} }
}

// Select puts the filter's selectors into opts.
func (f Filter) Select(opts *metav1.ListOptions) {
	opts.LabelSelector, opts.FieldSelector = f.Labels, f.Fields
}

// Unchanged is the transform of an informer that keeps objects whole.
func Unchanged(obj any) (any, error) { return obj, nil }

// DropManagedFields is a transform. No controller reads managedFields, and the
// API server keeps them when an update leaves them out.
func DropManagedFields(obj any) (any, error) {
	if accessor, err := meta.Accessor(obj); err == nil && accessor.GetManagedFields() != nil {
		accessor.SetManagedFields(nil)
	}
	return obj, nil
}
