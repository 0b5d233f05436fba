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
			scope.Informer(
				Key{Filter: Filter{Namespace: strconv.Itoa(i)}},
				func() (cache.SharedIndexInformer, cache.TransformFunc) {
					return slowInformer{
						cache.NewSharedIndexInformer(&cache.ListWatch{}, &corev1.Node{}, 0, nil),
						&started,
						&filled,
					}, Unchanged
				},
			)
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
