// Package notify lets goroutines wait for a condition without polling it.
package notify

import (
	"context"
	"sync"
)

// Signal tells any number of waiters that something has changed. The zero
// value is ready to use.
type Signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// Broadcast makes every waiter look at its condition again.
func (s *Signal) Broadcast() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// Wait blocks until holds returns true, asking at once and after each
// Broadcast. It returns false if ctx ends first.
func (s *Signal) Wait(ctx context.Context, holds func() bool) bool {
	for ctx.Err() == nil {
		// Subscribe before looking, or a change in between would be missed.
		changed := s.subscribe()
		if holds() {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

func (s *Signal) subscribe() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}
