package index

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

const controllerIndex = "reeve.dev/controller"

// ByController answers which objects an owner controls.
type ByController[T Object] struct {
	indexer cache.TypedIndexer[T]
}

// NewByController adds the index to an informer.
func NewByController[T Object](informer cache.TypedSharedIndexInformer[T]) (*ByController[T], error) {
	err := informer.AddTypedIndexers(cache.TypedIndexers[T]{controllerIndex: func(obj T) ([]string, error) {
		if owner := metav1.GetControllerOfNoCopy(obj); owner != nil {
			return []string{string(owner.UID)}, nil
		}
		return nil, nil
	}})
	if err != nil {
		return nil, fmt.Errorf("indexing by controller: %w", err)
	}
	return &ByController[T]{indexer: informer.GetTypedIndexer()}, nil
}

// ControlledBy returns, in no order, the objects whose controller reference has this UID.
func (x *ByController[T]) ControlledBy(owner types.UID) []T {
	return lookUp(x.indexer, controllerIndex, string(owner))
}
