package fanout

import (
	"fmt"
	"runtime"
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

func start(t *testing.T) (*Informer, *cachetesting.FakeControllerSource) {
	t.Helper()
	source := cachetesting.NewFakeControllerSource()
	t.Cleanup(source.Shutdown)
	source.Add(configMap("a"))
	informer := &Informer{SharedIndexInformer: cache.NewSharedIndexInformer(source, &corev1.ConfigMap{}, 0, nil)}
	go informer.RunWithContext(t.Context())
	synctest.Wait()
	return informer, source
}

// listen's handler stands still until proceed is closed.
func listen(t *testing.T, informer *Informer, proceed <-chan struct{}) (*reader, *strings.Builder) {
	t.Helper()
	var heard strings.Builder
	note := func(what string, obj any) {
		<-proceed
		fmt.Fprint(&heard, what, obj.(*corev1.ConfigMap).Name, " ")
	}
	registration, err := informer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    func(obj any, replayed bool) { note(map[bool]string{true: "=", false: "+"}[replayed], obj) },
		UpdateFunc: func(_, obj any) { note("~", obj) },
		DeleteFunc: func(obj any) { note("-", obj) },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cache.ShutDownEventHandler(informer, registration); err != nil {
			t.Error(err)
		}
	})
	synctest.Wait()
	return registration.(*reader), &heard
}

func TestEachHandlerHearsWhatItWouldAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		informer, source := start(t)
		now, later := make(chan struct{}), make(chan struct{})
		close(now)
		first, firstHeard := listen(t, informer, now)
		slow, slowHeard := listen(t, informer, later)
		source.Modify(configMap("a"))
		synctest.Wait()
		late, lateHeard := listen(t, informer, now)
		if first.stream != slow.stream || first.stream == late.stream {
			t.Error("Only the handlers that were added to an unchanged cache may share")
		}
		if !first.HasSynced() || slow.HasSynced() {
			t.Error("A handler has synced when it has heard the replay itself")
		}
		if err := cache.ShutDownEventHandler(informer, first); err != nil {
			t.Fatal(err)
		}
		source.Add(configMap("b"))
		source.Delete(configMap("a"))
		close(later)
		synctest.Wait()
		for heard, want := range map[*strings.Builder]string{firstHeard: "=a ~a ", slowHeard: "=a ~a +b -a ", lateHeard: "=a +b -a "} {
			if heard.String() != want {
				t.Errorf("A handler heard %q, and not %q", heard, want)
			}
		}
	})
}

func TestEventsThatAllHaveHeardAreFreed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		informer, _ := start(t)
		now := make(chan struct{})
		close(now)
		listen(t, informer, now)
		informer.mu.Lock()
		replayed := weak.Make(informer.head.next)
		informer.mu.Unlock()
		time.Sleep(joinPeriod) //nolint:forbidigo // the clock is fake
		synctest.Wait()
		if runtime.GC(); replayed.Value() != nil {
			t.Error("The replay is still in memory")
		}
	})
}
