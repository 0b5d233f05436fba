package index

import "k8s.io/client-go/tools/cache"

// Get returns the object that informer holds under key.
func Get[T cache.Object](informer cache.TypedSharedIndexInformer[T], key cache.ObjectName) (obj T, found bool) {
	item, _, _ := informer.GetStore().GetByKey(key.String()) // an informer's store cannot fail
	obj, found = item.(T)
	return obj, found
}

// All returns, in no order, every object that informer holds.
func All[T cache.Object](informer cache.TypedSharedIndexInformer[T]) []T {
	items := informer.GetStore().List()
	objects := make([]T, len(items))
	for i, item := range items {
		objects[i] = item.(T)
	}
	return objects
}
