package informers

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// Scope is one user's share of a set.
type Scope struct {
	set     *Set
	used    []*Cache
	started bool
	// required are those of used that the user waits for.
	required []*Cache
	// epoch is the set's when the scope was made.
	epoch int
	// cleanups run on Release, under the set's lock.
	cleanups []func()
}

// NewScope returns an empty scope. The caller must Release it.
func (s *Set) NewScope() *Scope {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &Scope{set: s, epoch: s.history.epoch}
}

// Informer returns the informer for key, calling build if nobody has it.
func (s *Scope) Informer(key Key, build Build) cache.SharedIndexInformer {
	return s.use(key, build, false)
}

// OptionalInformer is Informer for one that Synced and Caches leave out, unless it is asked for in both ways.
func (s *Scope) OptionalInformer(key Key, build Build) cache.SharedIndexInformer {
	return s.use(key, build, true)
}

func (s *Scope) use(key Key, build Build, optional bool) *Cache {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	informer := s.set.informers[key]
	if informer == nil {
		informer = s.set.newCache(key, build)
		s.set.informers[key] = informer
	}
	if !slices.Contains(s.used, informer) {
		informer.users++
		s.used = append(s.used, informer)
	}
	if !optional && !slices.Contains(s.required, informer) {
		s.required = append(s.required, informer)
	}
	if s.started {
		informer.start()
	}
	return informer
}

// Inspect shows inspector each object that the scope's informers of a resource
// receive, until Release. It returns those informers.
func (s *Scope) Inspect(resource schema.GroupResource, inspector Inspector) []cache.SharedIndexInformer {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	var inspected []cache.SharedIndexInformer
	for _, informer := range s.used {
		if informer.key.Resource.GroupResource() != resource {
			continue
		}
		inspected = append(inspected, informer)
		informer.inspectors.Store(new(append(slices.Clone(*informer.inspectors.Load()), &inspector)))
		s.cleanups = append(s.cleanups, func() {
			others := slices.DeleteFunc(slices.Clone(*informer.inspectors.Load()),
				func(i *Inspector) bool { return i == &inspector })
			informer.inspectors.Store(&others)
		})
	}
	return inspected
}

// Start runs those of the scope's informers that do not run yet.
func (s *Scope) Start() {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	s.started = true
	for _, informer := range s.used {
		informer.start()
	}
}

// Release gives up the scope's informers, and stops each that has no other
// user. It does not wait for them: a reflector that is backing off from a
// failing server finishes its pause first.
func (s *Scope) Release() {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	for _, cleanup := range s.cleanups {
		cleanup()
	}
	for _, informer := range s.used {
		if informer.users--; informer.users > 0 {
			continue
		}
		informer.released.Store(true)
		if s.set.informers[informer.key] == informer { // one that was discarded may have a successor
			delete(s.set.informers, informer.key)
		}
		if informer.stop != nil {
			informer.stop()
		}
	}
	s.used, s.required, s.cleanups, s.started = nil, nil, nil, false
}

// Synced reports whether each of the scope's required informers has its first list.
func (s *Scope) Synced() bool {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	return !slices.ContainsFunc(s.required, func(c *Cache) bool { return !cache.IsDone(c.HasSyncedChecker()) })
}

// Err returns the error of the first informer whose watch is failing, or that cannot catch up.
func (s *Scope) Err() error {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	for _, informer := range s.used {
		if err := cmp.Or(informer.err, informer.catchUpErr); err != nil {
			return err
		}
	}
	return nil
}

// LastOutage returns when a watch of the scope was last failing: now if one
// still is, and zero if none has.
func (s *Scope) LastOutage() time.Time {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	var last time.Time
	for _, informer := range s.used {
		if informer.err != nil {
			return time.Now()
		}
		if informer.recovered.After(last) {
			last = informer.recovered
		}
	}
	return last
}

// Caches returns the scope's required informers.
func (s *Scope) Caches() []*Cache {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	return slices.Clone(s.required)
}
