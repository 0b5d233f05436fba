package owned

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

// Backoff keeps the Losses of each owner whose pods are interchangeable, for as long as it has new pods.
// The zero value is ready to use.
type Backoff struct {
	mu     sync.Mutex
	owners map[cache.ObjectName]*ownersLosses
}

type ownersLosses struct {
	Losses
	owner types.UID
}

// Created puts new pods on probation.
func (b *Backoff) Created(key cache.ObjectName, owner types.UID, pods []*podcache.Pod, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, pod := range pods {
		if b.owners == nil {
			b.owners = map[cache.ObjectName]*ownersLosses{}
		}
		if b.owners[key] == nil {
			b.owners[key] = &ownersLosses{owner: owner}
		}
		b.owners[key].Created(pod, now)
	}
}

// Deleted excuses pods that the owner itself has deleted.
func (b *Backoff) Deleted(key cache.ObjectName, pods []*podcache.Pod) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if losses := b.owners[key]; losses != nil {
		for _, pod := range pods {
			losses.Deleted(pod)
		}
	}
}

// Observe counts the losses of an owner that has pods, and wants size of them.
func (b *Backoff) Observe(key cache.ObjectName, owner types.UID, pods []*podcache.Pod, size int, now time.Time) Delay {
	b.mu.Lock()
	defer b.mu.Unlock()
	if losses := b.owners[key]; losses != nil && losses.owner == owner {
		if delay, recovered := losses.Observe(pods, size, now); !recovered {
			return delay
		}
	}
	delete(b.owners, key)
	return Delay{}
}

// Forget drops an owner that is gone.
func (b *Backoff) Forget(key cache.ObjectName) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.owners, key)
}
