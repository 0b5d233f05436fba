package backends

import (
	"sync"

	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/consistency"
)

// doubts says for which Services one cache may be too old to write from: it
// trails the previous leader or a live read, or there is some other cause.
type doubts struct {
	baseline  *consistency.Baseline
	store     consistency.Store
	liveReads *consistency.Tracker
	raised    sync.Map // of Services' keys
}

func newDoubts(baseline *consistency.Baseline, store consistency.Store) *doubts {
	return &doubts{baseline: baseline, store: store, liveReads: consistency.NewTracker(store)}
}

// about must be asked before the cache is read: one that catches up later says nothing about what was read.
func (d *doubts) about(service cache.ObjectName) bool {
	_, raised := d.raised.Load(service)
	return raised || !d.baseline.Reached(d.store) || !d.liveReads.Visible(service)
}

// raise doubts the cache until the next live read.
func (d *doubts) raise(service cache.ObjectName) { d.raised.Store(service, nil) }

// resolve makes a live read, and doubts the cache until it has reached the
// version that read returns. With no version to wait for, the doubt stays.
func (d *doubts) resolve(service cache.ObjectName, read func() (version string, err error)) error {
	d.raised.Delete(service) // first, since a doubt that is raised meanwhile may be newer than the read
	version, err := read()
	if err != nil || version == "" {
		d.raise(service)
		return err
	}
	d.liveReads.Expect(service, version)
	return nil
}

func (d *doubts) forget(service cache.ObjectName) {
	d.raised.Delete(service)
	d.liveReads.Forget(service)
}
