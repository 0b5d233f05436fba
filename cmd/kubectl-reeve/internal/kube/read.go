package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// Cached has the API server answer a list from its memory. Without that, an older
// one decodes every pod of the cluster or the namespace for each selector.
func Cached(options metav1.ListOptions) metav1.ListOptions {
	options.ResourceVersion = "0"
	return options
}

// Optional turns "not found" into nil.
func Optional[T any](obj *T, err error) (*T, error) {
	if apierrors.IsNotFound(err) {
		obj, err = nil, nil
	}
	return obj, err
}

// Each maps items to results in the same order, a few at a time.
func Each[T, R any](ctx context.Context, items []T, do func(context.Context, T) (R, error)) ([]R, error) {
	const atOnce = 16
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	results := make([]R, len(items))
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = do(ctx, item)
			return err
		})
	}
	return results, group.Wait()
}

// Get reads a custom object.
func Get[T any](
	ctx context.Context,
	c *Cluster,
	resource schema.GroupVersionResource,
	key cache.ObjectName,
) (*T, error) {
	obj, err := c.Dynamic.Resource(resource).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return Typed[T](obj)
}

// List reads custom objects in all namespaces. A resource whose CRD is missing has none.
func List[T any](
	ctx context.Context,
	c *Cluster,
	resource schema.GroupVersionResource,
	options metav1.ListOptions,
) ([]*T, error) {
	if served, err := c.Serves(ctx, resource); !served {
		return nil, err
	}
	list, err := c.Dynamic.Resource(resource).List(ctx, options)
	if err != nil {
		return nil, err
	}
	objects := make([]*T, len(list.Items))
	for i := range list.Items {
		if objects[i], err = Typed[T](&list.Items[i]); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// Typed converts an object.
func Typed[T any](obj *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed); err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", obj.GetKind(), cache.MetaObjectToName(obj), err)
	}
	return typed, nil
}

// ByName sorts objects, which a cached list may give in any order.
func ByName[T metav1.Object](objects []T) []T {
	slices.SortFunc(objects, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return objects
}
