package index

import "k8s.io/client-go/tools/cache"

// Get returns the object that informer holds under key.
func Get[T cache.Object](informer cache.TypedSharedIndexInformer[T], key cache.ObjectName) (obj T, found bool) {
	item, _, _ := informer.GetStore().GetByKey(key.String()) // an informer's store cannot fail
	obj, found = item.(T)
	return obj, found
}
