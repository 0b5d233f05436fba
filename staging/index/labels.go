package index

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"
)

const (
	labelsIndex = "reeve.dev/labels"

	// A term is crowded when this many objects have it.
	crowd = 32
	// rememberedCrowds bounds the memory of crowded terms.
	rememberedCrowds = 4096
)

// Object is what an indexed informer holds.
type Object interface {
	comparable
	metav1.Object
}

// ByLabels answers which objects a selector matches. It lives in the
// informer's store, so it is exactly as current as the store's version says.
type ByLabels[T Object] struct {
	indexer cache.TypedIndexer[T]
	// crowds holds the size that each crowded term had when it was last read.
	// A store cannot count without copying, so a label that every object has is
	// read once and avoided afterwards. Only speed depends on it.
	crowds    *lru.Cache
	shortcuts shortcuts[T]
}

// NewByLabels adds the index to an informer.
func NewByLabels[T Object](informer cache.TypedSharedIndexInformer[T]) (*ByLabels[T], error) {
	err := informer.AddTypedIndexers(cache.TypedIndexers[T]{labelsIndex: func(obj T) ([]string, error) {
		return termsOf(obj.GetNamespace(), obj.GetLabels()), nil
	}})
	if err != nil {
		return nil, fmt.Errorf("indexing by label: %w", err)
	}
	return &ByLabels[T]{
		indexer: informer.GetTypedIndexer(), crowds: lru.New(rememberedCrowds),
		shortcuts: shortcuts[T]{informer: informer, added: sets.New[string]()},
	}, nil
}

// Matching returns, in no order, the objects in namespace that selector matches.
func (x *ByLabels[T]) Matching(namespace string, selector labels.Selector) []T {
	terms := bestAnchor(namespace, selector, x.lastSize)
	detour := terms.weigh(x.lastSize)
	if detour < longDetour {
		return x.search(terms, selector)
	}
	matched, found := x.shortcuts.take(namespace, selector)
	if !found {
		if matched = x.search(terms, selector); len(matched) <= detour/wastedShare {
			x.shortcuts.add(namespace, selector)
		}
	}
	return matched
}

func (x *ByLabels[T]) search(terms anchor, selector labels.Selector) []T {
	var matched []T
	// Each term is a read of its own, and an object that is relabelled between
	// two reads can show in both.
	var seen map[string]bool
	if len(terms) > 1 {
		seen = map[string]bool{}
	}
	for _, term := range terms {
		candidates := lookUp(x.indexer, labelsIndex, term)
		x.remember(term, len(candidates))
		for _, obj := range candidates {
			if seen[obj.GetName()] || !selector.Matches(labels.Set(obj.GetLabels())) {
				continue
			}
			if seen != nil {
				seen[obj.GetName()] = true
			}
			matched = append(matched, obj)
		}
	}
	return matched
}

func (x *ByLabels[T]) lastSize(term string) int {
	if size, crowded := x.crowds.Get(term); crowded {
		return size.(int)
	}
	return 0
}

func (x *ByLabels[T]) remember(term string, size int) {
	if size >= crowd {
		x.crowds.Add(term, size)
	} else {
		x.crowds.Remove(term)
	}
}

// lookUp reads an index that this package has added.
func lookUp[T Object](indexer cache.TypedIndexer[T], name, value string) []T {
	objects, err := indexer.ByTypedIndex(name, value)
	if err != nil {
		panic(err) // the only error is an unknown index, and an empty answer would be a lie
	}
	return objects
}
