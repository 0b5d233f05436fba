package consistency

import (
	"sync"

	"k8s.io/client-go/tools/cache"
)

// Doubts says for which keys one cache may be too old to write from: it trails
// the previous leader or a live read, or a write may have landed unseen.
//
// A sync can wait for its own writes, whose events are sure to come. It cannot
// wait for the version of a list, which a quiet watch takes a minute to reach,
// so while in doubt it reads live.
type Doubts struct {
	baseline  *Baseline
	store     Store
	liveReads *Tracker
	raised    sync.Map // of keys
}

// NewDoubts returns the doubts about store.
func NewDoubts(baseline *Baseline, store Store) *Doubts {
	return &Doubts{baseline: baseline, store: store, liveReads: NewTracker(store)}
}

// About must be asked before the cache is read: one that catches up later says nothing about what was read.
func (d *Doubts) About(key cache.ObjectName) bool {
	_, raised := d.raised.Load(key)
	return raised || !d.baseline.Reached(d.store) || !d.liveReads.Visible(key)
}

// Raise doubts the cache until the next live read.
func (d *Doubts) Raise(key cache.ObjectName) { d.raised.Store(key, nil) }

// Resolve makes a live read, and doubts the cache until it has reached the
// version that read returns. With no version to wait for, the doubt stays.
func (d *Doubts) Resolve(key cache.ObjectName, read func() (version string, err error)) error {
	d.raised.Delete(key) // first, since a doubt that is raised meanwhile may be newer than the read
	version, err := read()
	if err != nil || version == "" {
		d.Raise(key)
		return err
	}
	d.liveReads.Expect(key, version)
	return nil
}

// Forget drops a key whose object is gone.
func (d *Doubts) Forget(key cache.ObjectName) {
	d.raised.Delete(key)
	d.liveReads.Forget(key)
}
