package informer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	cachetesting "k8s.io/client-go/tools/cache/testing"
)

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func newSource(t *testing.T) *cachetesting.FakeControllerSource {
	t.Helper()
	source := cachetesting.NewFakeControllerSource()
	t.Cleanup(source.Shutdown)
	source.Add(configMap("a"))
	return source
}

func newInformer(source cache.ListerWatcher, onError func(error)) *Informer {
	return New(Config{
		Source: source, Example: &corev1.ConfigMap{}, Indexer: cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{}),
		Transform: func(obj any) (any, error) { return obj, nil },
		OnAdvance: func() {}, OnError: func(_ context.Context, _ *cache.Reflector, err error) { onError(err) },
	})
}

// listener writes down what it hears. It stands still until proceed is closed, unless that is nil.
type listener struct {
	cache.ResourceEventHandlerRegistration
	heard []string
}

func listen(t *testing.T, informer cache.SharedInformer, proceed <-chan struct{}) *listener {
	t.Helper()
	l := &listener{}
	note := func(what string, obj any) {
		if proceed != nil {
			<-proceed
		}
		if tombstone, inferred := obj.(cache.DeletedFinalStateUnknown); inferred {
			what, obj = "?", tombstone.Obj
		}
		l.heard = append(l.heard, what+obj.(*corev1.ConfigMap).Name)
	}
	var err error
	l.ResourceEventHandlerRegistration, err = informer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    func(obj any, replayed bool) { note(map[bool]string{true: "=", false: "+"}[replayed], obj) },
		UpdateFunc: func(_, obj any) { note("~", obj) },
		DeleteFunc: func(obj any) { note("-", obj) },
	})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Wait()
	return l
}

func TestEachHandlerHearsWhatItWouldAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, later := newSource(t), make(chan struct{})
		informer := newInformer(source, func(err error) { t.Error(err) })
		first := listen(t, informer, nil)
		if first.HasSynced() || informer.HasSynced() {
			t.Error("It has synced before it has started")
		}
		go informer.RunWithContext(t.Context())
		slow := listen(t, informer, later)
		source.Modify(configMap("a"))
		synctest.Wait()
		late := listen(t, informer, nil)
		if !first.HasSynced() || slow.HasSynced() {
			t.Error("A handler has synced when it has heard the replay itself")
		}
		if err := cache.ShutDownEventHandler(informer, first.ResourceEventHandlerRegistration); err != nil {
			t.Fatal(err)
		}
		source.Add(configMap("b"))
		source.Delete(configMap("a"))
		close(later)
		synctest.Wait()
		for l, want := range map[*listener]string{first: "=a ~a", slow: "=a ~a +b -a", late: "=a +b -a"} {
			if heard := strings.Join(l.heard, " "); heard != want {
				t.Errorf("A handler heard %q, and not %q", heard, want)
			}
		}
	})
}

// Each history has changes that the watch delivers, and others that only a new list shows.
func TestItAgreesWithClientGo(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			source, random := newSource(t), rand.New(rand.NewPCG(seed, 0))
			ours, theirs := newInformer(source, func(error) {}), cache.NewSharedInformer(source, &corev1.ConfigMap{}, 0)
			go ours.RunWithContext(t.Context())
			go theirs.RunWithContext(t.Context())
			pairs := [][2]*listener{{listen(t, ours, nil), listen(t, theirs, nil)}}
			for step := range 30 {
				obj := configMap(strconv.Itoa(random.IntN(4)))
				switch random.IntN(6) {
				case 0:
					source.Add(obj)
				case 1:
					source.Delete(obj)
				case 2:
					source.AddDropWatch(obj)
				case 3:
					source.DeleteDropWatch(obj)
				case 4:
					source.ResetWatch()
					<-time.After(time.Hour)
				case 5:
					pairs = append(pairs, [2]*listener{listen(t, ours, nil), listen(t, theirs, nil)})
				}
				synctest.Wait()
				for _, pair := range pairs {
					if a, b := takeSorted(pair[0]), takeSorted(pair[1]); a != b {
						t.Fatalf("Seed %d, step %d: our handler heard %s, and client-go's %s", seed, step, a, b)
					}
				}
				if a, b := describe(ours), describe(theirs); a != b {
					t.Fatalf("Seed %d, step %d: we hold %s, and client-go %s", seed, step, a, b)
				}
			}
		})
	}
}

func takeSorted(l *listener) string {
	defer func() { l.heard = nil }()
	return fmt.Sprint(slices.Sorted(slices.Values(l.heard)), l.HasSynced())
}

func describe(informer cache.SharedInformer) string {
	store := informer.GetStore()
	return fmt.Sprint(slices.Sorted(slices.Values(store.ListKeys())), store.LastStoreSyncResourceVersion(), informer.LastSyncResourceVersion())
}

func TestAFailingListIsReportedAndRetriedSlowly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, failures := newSource(t), 0
		source.ListError = errors.New("down")
		informer := newInformer(source, func(error) {
			if failures++; failures == 6 {
				source.ListError = nil
			}
		})
		ctx, stop := context.WithCancel(t.Context())
		go informer.RunWithContext(ctx)
		began := time.Now()
		<-informer.HasSyncedChecker().Done()
		if took := time.Since(began); took < 50*time.Second || took > 2*time.Minute {
			t.Errorf("Six failures took %s", took)
		}
		stop()
		synctest.Wait()
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{}); err == nil || !informer.IsStopped() {
			t.Error("It takes a handler after it has stopped")
		}
	})
}

func TestEventsThatAllHaveHeardAreFreed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		informer := newInformer(newSource(t), func(err error) { t.Error(err) })
		listen(t, informer, nil)
		removed := listen(t, informer, nil)
		if err := cache.ShutDownEventHandler(informer, removed.ResourceEventHandlerRegistration); err != nil {
			t.Fatal(err)
		}
		firstList := weak.Make(informer.tail)
		go informer.RunWithContext(t.Context())
		synctest.Wait()
		if runtime.GC(); firstList.Value() != nil {
			t.Error("The first list is still in memory")
		}
		runtime.KeepAlive(removed)
	})
}
