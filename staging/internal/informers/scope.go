package informers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/consistency"
)

// Scope is one user's share of a set.
type Scope struct {
	set     *Set
	used    []*shared
	started bool
}

// NewScope returns an empty scope. The caller must Release it.
func (s *Set) NewScope() *Scope {
	return &Scope{set: s}
}

// Informer returns the informer for key, calling build if nobody has it.
func (s *Scope) Informer(key Key, build func() cache.SharedIndexInformer) cache.SharedIndexInformer {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	informer := s.set.informers[key]
	if informer == nil {
		informer = &shared{SharedIndexInformer: build(), set: s.set, key: key}
		s.set.informers[key] = informer
	}
	if !slices.Contains(s.used, informer) {
		informer.users++
		s.used = append(s.used, informer)
	}
	if s.started {
		informer.start()
	}
	return informer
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
	for _, informer := range s.used {
		if informer.users--; informer.users > 0 {
			continue
		}
		delete(s.set.informers, informer.key)
		if informer.stop != nil {
			informer.stop()
		}
	}
	s.used, s.started = nil, false
}

// Synced reports whether each of the scope's informers has its first list.
func (s *Scope) Synced() bool {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	return !slices.ContainsFunc(s.used, func(informer *shared) bool { return !cache.IsDone(informer.HasSyncedChecker()) })
}

// Err returns the error of the first informer whose watch is failing.
func (s *Scope) Err() error {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	for _, informer := range s.used {
		if informer.err != nil {
			return informer.err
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

// ReadBaseline records the version that each cache must reach to hold all that
// was written before lastWrite. Informers list consistently, so one that
// started later holds it already.
func (s *Scope) ReadBaseline(ctx context.Context, client metadata.Interface, lastWrite time.Time, baseline *consistency.Baseline) error {
	s.set.mu.Lock()
	doubted := slices.DeleteFunc(slices.Clone(s.used), func(informer *shared) bool { return informer.started.After(lastWrite) })
	s.set.mu.Unlock()

	group, ctx := errgroup.WithContext(ctx)
	for _, informer := range doubted {
		group.Go(func() error {
			// A role may grant no more than the namespace or the name.
			filter := informer.key.Filter
			list, err := client.Resource(informer.key.Resource).Namespace(filter.Namespace).List(ctx, metav1.ListOptions{Limit: 1, FieldSelector: filter.Fields})
			if err != nil {
				return fmt.Errorf("reading the current version of %s: %w", informer.key.Resource.GroupResource(), err)
			}
			baseline.Require(informer.GetStore(), list.ResourceVersion)
			return nil
		})
	}
	return group.Wait()
}
