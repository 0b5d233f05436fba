package gate

import (
	"context"
	"sync/atomic"

	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/internal/shadow"
)

// Sync is what the gate knows of one sync.
type Sync struct {
	key      cache.ObjectName
	withheld atomic.Pointer[shadow.Write]
	blinded  atomic.Pointer[error]
}

type syncKey struct{}

// BeginSync marks the writes made under the returned context as part of a sync of key.
func BeginSync(ctx context.Context, key cache.ObjectName) (context.Context, *Sync) {
	sync := &Sync{key: key}
	return context.WithValue(ctx, syncKey{}, sync), sync
}

func syncOf(ctx context.Context) *Sync {
	sync, _ := ctx.Value(syncKey{}).(*Sync)
	return sync
}

// Withheld returns the first write that a shadow's gate kept back, or nil. Later
// ones do not count, since they may be the controller's answer to that refusal.
func (s *Sync) Withheld() *shadow.Write { return s.withheld.Load() }

// Blinded returns an error if a shadow was forbidden to read something. What it
// wants then is no disagreement, and that it wants nothing is no agreement.
func (s *Sync) Blinded() error {
	if err := s.blinded.Load(); err != nil {
		return *err
	}
	return nil
}
