package backends

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/worker"
)

type object = *discoveryv1.EndpointSlice

// laggingWorld is a server that only we write to, and a cache that trails it.
type laggingWorld struct {
	t       *testing.T
	service cache.ObjectName
	ledger  *ledger[object]

	version int
	server  map[string]object
	unseen  []worker.Change[object]
	store   cache.Store
}

func (w *laggingWorld) must(err error) {
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *laggingWorld) next(name string, uid types.UID) object {
	w.version++
	return &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Name: name, UID: uid, ResourceVersion: strconv.Itoa(w.version)}}
}

func (w *laggingWorld) write(name string, random *rand.Rand) {
	old := w.server[name]
	switch kind := random.IntN(3); {
	case old == nil:
		w.server[name] = w.next(name, types.UID(fmt.Sprint("uid-", w.version)))
		w.unseen = append(w.unseen, worker.Change[object]{New: w.server[name]})
	case kind == 0: // an update that changes nothing
	case kind == 1:
		w.server[name] = w.next(name, old.UID)
		w.unseen = append(w.unseen, worker.Change[object]{Old: old, New: w.server[name]})
	default:
		delete(w.server, name)
		w.unseen = append(w.unseen, worker.Change[object]{Old: w.next(name, old.UID)})
		w.ledger.record(w.service, write[object]{obj: old, deleted: true})
		return
	}
	w.ledger.record(w.service, write[object]{obj: w.server[name]})
}

func (w *laggingWorld) deliver() {
	change := w.unseen[0]
	w.unseen = w.unseen[1:]
	if change.New == nil {
		w.must(w.store.Delete(change.Old))
	} else {
		w.must(w.store.Update(change.New))
	}
	if !w.ledger.explains(w.service, change) && change.New != nil {
		w.t.Fatalf("Our own write of %s at %s was taken for another's", change.New.Name, change.New.ResourceVersion)
	}
}

func (w *laggingWorld) relist() {
	var items []any
	for _, obj := range w.server {
		items = append(items, obj)
	}
	w.must(w.store.Replace(items, strconv.Itoa(w.version)))
	w.unseen = nil
}

func (w *laggingWorld) check() {
	seen := w.ledger.over(w.service, func(cache.ObjectName) (cached []object) {
		for _, item := range w.store.List() {
			cached = append(cached, item.(object))
		}
		return cached
	})
	if len(seen) != len(w.server) || slices.ContainsFunc(seen, func(obj object) bool { return w.server[obj.Name] != obj }) {
		w.t.Fatalf("The server has %v, and the ledger shows %v", slices.Collect(maps.Values(w.server)), seen)
	}
}

func newLaggingWorld(t *testing.T) *laggingWorld {
	t.Helper()
	store := cache.NewStore(cache.MetaNamespaceKeyFunc)
	w := &laggingWorld{t: t, service: cache.ObjectName{Name: "web"}, ledger: newLedger[object](store), version: 1, server: map[string]object{}, store: store}
	w.relist()
	return w
}

func TestLedgerShowsTheServerWhateverTheLag(t *testing.T) {
	for seed := range uint64(200) {
		w, random := newLaggingWorld(t), rand.New(rand.NewPCG(seed, 0))
		for range 60 {
			switch step := random.IntN(20); {
			case step == 0:
				w.relist()
			case step < 9 && len(w.unseen) > 0:
				w.deliver()
			default:
				w.write(fmt.Sprint("slice-", random.IntN(3)), random)
			}
			w.check()
		}
		w.relist()
		if w.check(); len(w.ledger.pending) > 0 {
			t.Fatalf("Seed %d: the cache has caught up, and the ledger still holds %v", seed, w.ledger.pending)
		}
	}
}

func TestLedgerYieldsToAnotherWriter(t *testing.T) {
	w := newLaggingWorld(t)
	ours := w.next("slice", "uid")
	w.ledger.record(w.service, write[object]{obj: ours})
	if !w.ledger.awaitsArrival(w.service) {
		t.Error("Nothing would notice if a relist skipped the object")
	}
	w.server["slice"] = w.next("slice", "uid")
	w.relist()
	if w.ledger.explains(w.service, worker.Change[object]{New: w.server["slice"]}) {
		t.Error("Another's edit was taken for ours")
	}
	w.check()
}
