package worker

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

func TestBatchingBeginsOnlyInABurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const delay = time.Second
		queue := NewQueue("", 1, nil)
		queue.open()
		defer queue.keys.ShutDown()
		expectDue := func(when string, want int) {
			t.Helper()
			synctest.Wait()
			have := 0
			for ; queue.keys.Len() > 0; have++ {
				key, _ := queue.keys.Get()
				queue.done(key)
			}
			if have != want {
				t.Errorf("%s, %d keys are due, not %d", when, have, want)
			}
		}
		late, urgent := cache.ObjectName{Name: "late"}, cache.ObjectName{Name: "urgent"}

		for i := range burstSize {
			queue.AddBatched(cache.ObjectName{Name: strconv.Itoa(i)}, delay)
		}
		expectDue("Before a burst", burstSize)
		queue.AddBatched(late, delay)
		expectDue("In a burst", 0)
		queue.AddBatched(urgent, 0)
		expectDue("After an urgent change", 1)

		<-time.After(delay / 2)
		queue.AddBatched(late, delay)
		<-time.After(delay / 2)
		expectDue("A second after the first of two changes", 1)
		<-time.After(burstSpan)
		expectDue("With no further change", 0)
		queue.AddBatched(late, delay)
		expectDue("After the burst", 1)
	})
}

func TestKeysThatWerePutOffComeTogetherAndLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := NewQueue("", 1, nil)
		queue.open()
		defer queue.keys.ShutDown()
		for _, name := range []string{"a", "b"} {
			<-time.After(100 * time.Millisecond)
			queue.AddWithin(cache.ObjectName{Name: name}, time.Second)
		}
		<-time.After(799 * time.Millisecond)
		if synctest.Wait(); queue.keys.Len() > 0 {
			t.Error("A key is due early")
		}
		<-time.After(time.Millisecond)
		synctest.Wait()
		queue.Add(cache.ObjectName{Name: "c"})
		queue.Add(cache.ObjectName{Name: "b"})
		order := ""
		for queue.keys.Len() > 0 {
			key, _ := queue.keys.Get()
			queue.done(key)
			order += key.Name
		}
		if order != "cba" {
			t.Errorf("The order is %s", order)
		}
	})
}

func TestByGeneration(t *testing.T) {
	node := func(uid types.UID, generation int64) *corev1.Node {
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{UID: uid, Generation: generation}}
	}
	for name, test := range map[string]struct {
		old, new *corev1.Node
		want     time.Duration
	}{
		"a new status":  {node("a", 1), node("a", 1), time.Second},
		"a new spec":    {node("a", 1), node("a", 2), 0},
		"a replacement": {node("a", 1), node("b", 1), 0},
		"a creation":    {nil, node("a", 1), 0},
		"a deletion":    {node("a", 1), nil, 0},
	} {
		if have := ByGeneration[*corev1.Node](time.Second)(Change[*corev1.Node]{Old: test.old, New: test.new}); have != test.want {
			t.Errorf("For %s: want %s, have %s", name, test.want, have)
		}
	}
}
