package index

import (
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
)

const (
	// A selector earns a shortcut when its best anchor finds at least longDetour
	// objects, and it matches no more than one in wastedShare.
	longDetour  = 256
	wastedShare = 8
	// maxShortcuts is small, since each costs a match for every event, and an informer cannot drop an index.
	maxShortcuts = 32
)

// shortcuts are indexes that each hold the matches of one selector, such as a
// NotIn that excludes nearly all of a large namespace. Only speed depends on them.
type shortcuts[T Object] struct {
	informer cache.TypedSharedIndexInformer[T]

	mu    sync.Mutex
	added sets.Set[string]
}

func shortcutName(namespace string, selector labels.Selector) string {
	return "reeve.dev/selector/" + namespace + "/" + selector.String()
}

func (s *shortcuts[T]) take(namespace string, selector labels.Selector) (matched []T, found bool) {
	name := shortcutName(namespace, selector)
	s.mu.Lock()
	found = s.added.Has(name)
	s.mu.Unlock()
	if !found {
		return nil, false
	}
	return lookUp(s.informer.GetTypedIndexer(), name, namespace), true
}

func (s *shortcuts[T]) add(namespace string, selector labels.Selector) {
	name := shortcutName(namespace, selector)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.added) >= maxShortcuts || s.added.Has(name) {
		return
	}
	err := s.informer.AddTypedIndexers(cache.TypedIndexers[T]{name: func(obj T) ([]string, error) {
		if obj.GetNamespace() != namespace || !selector.Matches(labels.Set(obj.GetLabels())) {
			return nil, nil
		}
		return []string{namespace}, nil
	}})
	if err == nil { // otherwise the informer has stopped
		s.added.Insert(name)
	}
}
