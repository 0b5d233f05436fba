package index

import (
	"fmt"

	"k8s.io/client-go/tools/cache"
)

// ByKeys answers which objects are filed under a key.
type ByKeys[T Object] struct {
	name    string
	indexer cache.TypedIndexer[T]
}

// NewByKeys adds an index that files each object under the keys that it is
// given. All who use name on one informer must pass the same function.
func NewByKeys[T Object](
	informer cache.TypedSharedIndexInformer[T], name string, keys func(T) []string,
) (*ByKeys[T], error) {
	err := informer.AddTypedIndexers(cache.TypedIndexers[T]{name: func(obj T) ([]string, error) { return keys(obj), nil }})
	if err != nil {
		return nil, fmt.Errorf("adding the index %s: %w", name, err)
	}
	return &ByKeys[T]{name: name, indexer: informer.GetTypedIndexer()}, nil
}

// Under returns, in no order, the objects that are filed under key.
func (x *ByKeys[T]) Under(key string) []T {
	return lookUp(x.indexer, x.name, key)
}

// Keys returns, in no order, all keys under which an object is filed.
func (x *ByKeys[T]) Keys() []string {
	return x.indexer.ListIndexFuncValues(x.name)
}
