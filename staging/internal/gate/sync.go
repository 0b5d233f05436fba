package gate

import (
	"context"
	"errors"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/internal/shadow"
)

// Sync is what the gate knows of one sync.
type Sync struct {
	key      cache.ObjectName
	floors   *Floors
	withheld atomic.Pointer[shadow.Write]
	blinded  atomic.Pointer[error]
}

type syncKey struct{}

// ErrBehind means that a sync may not begin, since a cache has yet to show what its key has written.
var ErrBehind = errors.New("a cache is behind the key's own writes")

// BeginSync marks the writes made under the returned context as part of a sync of key, or returns ErrBehind.
// To refuse the sync, and not its first write, keeps a stale cache out of events and of what a controller remembers too.
func BeginSync(ctx context.Context, key cache.ObjectName) (context.Context, *Sync, error) {
	sync := &Sync{key: key, floors: FloorsFrom(ctx)}
	if sync.floors.Behind(key) {
		return nil, nil, ErrBehind
	}
	return context.WithValue(ctx, syncKey{}, sync), sync, nil
}

func syncOf(ctx context.Context) *Sync {
	sync, _ := ctx.Value(syncKey{}).(*Sync)
	return sync
}

// KeyOf returns the key of the sync that ctx belongs to. It is empty outside a sync.
func KeyOf(ctx context.Context) cache.ObjectName {
	if sync := syncOf(ctx); sync != nil {
		return sync.key
	}
	return cache.ObjectName{}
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

// NoteWrite raises the floor of the sync's key to a write that did not carry its context.
func NoteWrite(ctx context.Context, resource schema.GroupResource, resourceVersion string) {
	if sync := syncOf(ctx); sync != nil && sync.floors.covers(resource) {
		sync.floors.raise(sync.key, resource, informers.Floor{Version: informers.ParseRevision(resourceVersion)})
	}
}
