package backends

import (
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"
)

// triggers holds, for each Service, the time of the oldest change that has not
// been published. Proxies measure their programming latency from it.
type triggers struct {
	mu     sync.Mutex
	oldest map[cache.ObjectName]time.Time
}

func (t *triggers) note(service cache.ObjectName, at time.Time) {
	if at.IsZero() {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.oldest == nil {
		t.oldest = map[cache.ObjectName]time.Time{}
	}
	if oldest, noted := t.oldest[service]; !noted || at.Before(oldest) {
		t.oldest[service] = at
	}
}

func (t *triggers) take(service cache.ObjectName) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer delete(t.oldest, service)
	return t.oldest[service]
}
