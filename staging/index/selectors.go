package index

import (
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
)

// Selectors answers whose selectors match some labels.
//
// Have the sync call Set before it reads the selected objects. A change to one
// of those is then either in what the sync reads, or finds the selector here.
type Selectors struct {
	mu      sync.RWMutex
	byOwner map[cache.ObjectName]*selectorEntry
	byTerm  map[string][]*selectorEntry
}

type selectorEntry struct {
	owner    cache.ObjectName
	source   *metav1.LabelSelector
	compiled labels.Selector
	terms    anchor
}

// NewSelectors returns an empty index.
func NewSelectors() *Selectors {
	return &Selectors{byOwner: map[cache.ObjectName]*selectorEntry{}, byTerm: map[string][]*selectorEntry{}}
}

// Set records the selector of owner, which selects in owner's namespace, and
// returns it compiled. A nil selector matches nothing, as does one that does
// not compile. The caller must not change source afterwards.
func (x *Selectors) Set(owner cache.ObjectName, source *metav1.LabelSelector) (labels.Selector, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if entry := x.byOwner[owner]; entry != nil && source != nil && reflect.DeepEqual(entry.source, source) {
		return entry.compiled, nil
	}
	x.remove(owner)
	compiled, err := metav1.LabelSelectorAsSelector(source)
	if err != nil {
		return nil, err
	}
	if source != nil && len(source.MatchExpressions) == 0 {
		compiled = labels.ValidatedSetSelector(source.MatchLabels) // which takes no memory of its own
	}
	x.add(owner, source, compiled)
	return compiled, nil
}

// SetCompiled is Set for a selector that was given as text.
func (x *Selectors) SetCompiled(owner cache.ObjectName, compiled labels.Selector) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.remove(owner)
	x.add(owner, nil, compiled)
}

func (x *Selectors) add(owner cache.ObjectName, source *metav1.LabelSelector, compiled labels.Selector) {
	// Filing it where the fewest others are keeps a label that all share from
	// gathering them all.
	terms := bestAnchor(owner.Namespace, compiled, func(term string) int { return len(x.byTerm[term]) })
	entry := &selectorEntry{owner: owner, source: source, compiled: compiled, terms: terms}
	x.byOwner[owner] = entry
	for _, term := range terms {
		x.byTerm[term] = append(x.byTerm[term], entry)
	}
}

// Delete forgets the selector of owner.
func (x *Selectors) Delete(owner cache.ObjectName) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.remove(owner)
}

func (x *Selectors) remove(owner cache.ObjectName) {
	entry := x.byOwner[owner]
	if entry == nil {
		return
	}
	delete(x.byOwner, owner)
	for _, term := range entry.terms {
		x.byTerm[term] = slices.DeleteFunc(x.byTerm[term], func(e *selectorEntry) bool { return e == entry })
		if len(x.byTerm[term]) == 0 {
			delete(x.byTerm, term)
		}
	}
}

// Matching returns, in no order, the owners whose selectors match an object
// with these labels in namespace.
func (x *Selectors) Matching(namespace string, set map[string]string) []cache.ObjectName {
	x.mu.RLock()
	defer x.mu.RUnlock()
	var owners []cache.ObjectName
	for _, term := range termsOf(namespace, set) {
		for _, entry := range x.byTerm[term] {
			if entry.compiled.Matches(labels.Set(set)) {
				owners = append(owners, entry.owner)
			}
		}
	}
	return owners
}
