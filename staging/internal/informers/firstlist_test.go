package informers

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/internal/notify"
)

// slowInformer fills when it is told to.
type slowInformer struct {
	cache.SharedIndexInformer
	started *atomic.Int32
	filled  *atomic.Bool
}

func (i slowInformer) RunWithContext(context.Context) { i.started.Add(1) }
func (i slowInformer) HasSynced() bool                { return i.filled.Load() }

func TestFirstListsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int32
		var filled atomic.Bool
		set := NewSet(klog.Logger{}, Server{}, &notify.Signal{})
		scope := set.NewScope()
		defer scope.Release()
		for i := range 3 * firstListsAtOnce {
			c := scope.Informer(Key{Filter: Filter{Namespace: strconv.Itoa(i)}}, func(cache.Store) Source {
				return Source{ListerWatcher: &cache.ListWatch{}, Example: &corev1.Node{}}
			}).(*Cache)
			c.SharedIndexInformer = slowInformer{c.SharedIndexInformer, &started, &filled}
		}
		want := func(when string, count int32) {
			t.Helper()
			if synctest.Wait(); started.Load() != count {
				t.Errorf("%s, %d lists have begun, not %d", when, started.Load(), count)
			}
		}
		scope.Start()
		want("At the start", firstListsAtOnce)
		<-time.After(firstListLimit)
		want("When the first have hung", 2*firstListsAtOnce)
		filled.Store(true)
		set.changes.Broadcast()
		want("When the next have ended", 3*firstListsAtOnce)
	})
}

func TestIsolatedCachesFillLast(t *testing.T) {
	for wait, othersFill := range map[time.Duration]bool{time.Second: true, firstListLimit: false} {
		synctest.Test(t, func(t *testing.T) {
			var started atomic.Int32
			var filled atomic.Bool
			set := NewSet(klog.Logger{}, Server{}, &notify.Signal{})
			scope := set.NewScope()
			defer scope.Release()
			build := func(cache.Store) Source { return Source{ListerWatcher: &cache.ListWatch{}, Example: &corev1.Node{}} }
			for _, c := range []*Cache{scope.Informer(Key{}, build).(*Cache), scope.Isolated(Key{Filter: Filter{Namespace: "a"}}, nil, build)} {
				c.SharedIndexInformer = slowInformer{c.SharedIndexInformer, &started, &filled}
			}
			scope.Start()
			<-time.After(wait - time.Millisecond)
			early := started.Load()
			filled.Store(othersFill)
			set.changes.Broadcast()
			<-time.After(time.Millisecond)
			if synctest.Wait(); early != 1 || started.Load() != 2 {
				t.Errorf("%d lists had begun just before %s, and %d then", early, wait, started.Load())
			}
		})
	}
}
