package intern

import (
	"sync"
	"time"
)

// generation is the shortest time for which a value stays in a table. The objects that repeat
// a value arrive together: in the first lists, or as a pod and then its endpoints.
const generation = 5 * time.Second

// recent is a table of shared values. It costs no memory at rest, since it forgets those
// that have not been asked for in two generations. Its zero value is empty.
type recent[K comparable, V any] struct {
	mu         sync.Mutex
	young, old map[K]V
}

// share returns the value under key, or else stores that which create returns.
func (r *recent[K, V]) share(key K, create func() V) V {
	r.mu.Lock()
	defer r.mu.Unlock()
	if value, found := r.young[key]; found {
		return value
	}
	value, found := r.old[key]
	if !found {
		value = create()
	}
	if r.young == nil {
		r.young = map[K]V{}
		if r.old == nil {
			time.AfterFunc(generation, r.age)
		}
	}
	r.young[key] = value
	return value
}

func (r *recent[K, V]) age() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.young, r.old = nil, r.young; r.old != nil {
		time.AfterFunc(generation, r.age)
	}
}
