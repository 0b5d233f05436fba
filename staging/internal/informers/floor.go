package informers

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/internal/notify"
)

// eventTimeout is how long a cache may stand still before an expected event is given up, and a catch-up begins.
const eventTimeout = time.Second

// Floor is a write that a cache must show.
type Floor struct {
	// At is a time by which the write had landed, if it ever did. A cache that shows the server as it was later has
	// reached the floor. Only a catch-up can tell that, so the other fields name the write's event, where it is known.
	At time.Time
	// Version is the write's resource version.
	Version Revision
	// Deleted is the object that the write has removed. The answer to such a write has no version.
	Deleted Object
}

// Object identifies one object.
type Object struct {
	cache.ObjectName
	UID types.UID
}

// progress is how current a cache is known to be.
type progress struct {
	changed notify.Signal // told of each event too
	wanted  notify.Signal

	mu sync.Mutex
	// The cache shows all that was written before asOf. The server's version was asOfVersion then.
	asOf        time.Time
	asOfVersion Revision
	// wantedAsOf is how far somebody waits for asOf to come.
	wantedAsOf time.Time
	// broken is set while there is no watch. gapEnded is when the cache was last known to be missing events.
	broken   bool
	gapEnded time.Time
}

func (p *progress) update(change func()) {
	p.mu.Lock()
	change()
	p.mu.Unlock()
	p.changed.Broadcast()
}

func (p *progress) advanceTo(asOf time.Time, version Revision) {
	p.update(func() { p.asOf, p.asOfVersion = asOf, version })
}

func (p *progress) setBroken(broken bool) {
	p.update(func() {
		if p.broken {
			p.gapEnded = time.Now()
		}
		p.broken = broken
	})
}

// noteEvent undoes a catch-up that was misled. A list cannot show an object that has come and gone, so a cache can
// equal the list and still have that object's events ahead of it.
func (p *progress) noteEvent(version Revision) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if version <= p.asOfVersion {
		p.gapEnded = time.Now()
	}
}

// Key returns the key under which the cache is shared.
func (c *Cache) Key() Key { return c.key }

// NewestEvent returns the version of the newest write that the watch has delivered, or 0.
func (c *Cache) NewestEvent() Revision {
	if newest := c.newest.Load(); newest != nil {
		return newest.version
	}
	return 0
}

// Gap returns the floor that the cache must reach since its watch last broke.
func (c *Cache) Gap() Floor {
	c.progress.mu.Lock()
	defer c.progress.mu.Unlock()
	return Floor{At: c.progress.gapEnded}
}

// AwaitWatch blocks while the watch is broken. It returns false if ctx ends first.
func (c *Cache) AwaitWatch(ctx context.Context) bool {
	return c.watching() || c.progress.changed.Wait(ctx, c.watching)
}

func (c *Cache) watching() bool {
	c.progress.mu.Lock()
	defer c.progress.mu.Unlock()
	return !c.progress.broken
}

// Reached reports whether the cache shows a write. One that nobody uses any more holds nobody back.
func (c *Cache) Reached(floor Floor) bool {
	c.progress.mu.Lock()
	asOf := c.progress.asOf
	c.progress.mu.Unlock()
	return asOf.After(floor.At) || floor.Version != 0 && c.version() >= floor.Version ||
		floor.Deleted.UID != "" && !c.holds(floor.Deleted) || c.released.Load()
}

// Pursue starts a catch-up if the cache has not reached floor, and no event is expected that would take it there.
func (c *Cache) Pursue(floor Floor) {
	if floor.Version == 0 && floor.Deleted.UID == "" && !c.Reached(floor) {
		c.requestCatchUp(floor.At)
	}
}

// Await blocks until the cache has reached floor. It returns false if ctx ends first.
func (c *Cache) Await(ctx context.Context, floor Floor) bool {
	c.Pursue(floor)
	return c.await(ctx, func() bool { return c.Reached(floor) }, func() { c.requestCatchUp(floor.At) })
}

// await blocks until a condition on the store holds. It calls stalled each time that the store has stood still.
func (c *Cache) await(ctx context.Context, holds func() bool, stalled func()) bool {
	for ctx.Err() == nil {
		before := c.version()
		round, cancel := context.WithTimeout(ctx, eventTimeout)
		held := c.progress.changed.Wait(round, holds)
		cancel()
		if held {
			return true
		} else if ctx.Err() == nil && c.version() == before {
			stalled()
		}
	}
	return false
}

func (c *Cache) version() Revision {
	return ParseRevision(c.GetStore().LastStoreSyncResourceVersion())
}

func (c *Cache) holds(object Object) bool {
	item, _, _ := c.GetStore().GetByKey(object.String()) // an informer's store cannot fail
	held, found := item.(metav1.Object)
	return found && held.GetUID() == object.UID
}
