package owned

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

func TestBackoff(t *testing.T) {
	const size = 5
	key := cache.ObjectName{Name: "web"}
	lost := func(*Backoff, []*podcache.Pod, *time.Time) {}
	for name, test := range map[string]struct {
		// before is what happens to each round's pods before they end.
		before func(*Backoff, []*podcache.Pod, *time.Time)
		want   []int
	}{
		"lost at once":         {lost, []int{0, 1, 2, 4, 8, 16, 32, 60, 60}},
		"deleted by the owner": {func(b *Backoff, pods []*podcache.Pod, _ *time.Time) { b.Deleted(key, pods) }, make([]int, 9)},
		"lost late":            {func(_ *Backoff, _ []*podcache.Pod, now *time.Time) { *now = now.Add(probation) }, make([]int, 9)},
		"ready first": {func(b *Backoff, pods []*podcache.Pod, now *time.Time) {
			for _, pod := range pods {
				pod.Ready = true
			}
			b.Observe(key, "owner", pods, size, *now)
		}, make([]int, 9)},
	} {
		var b Backoff
		var waits []int
		now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		for round := range test.want {
			pods := newPods(fmt.Sprint(round), size)
			b.Created(key, "owner", pods, now)
			test.before(&b, pods, &now)
			left := b.Observe(key, "owner", nil, size, now).Left
			waits, now = append(waits, int(left.Seconds())), now.Add(left)
		}
		if !slices.Equal(waits, test.want) {
			t.Errorf("%s: want waits of %v seconds, have %v", name, test.want, waits)
		}
		if b.Observe(key, "namesake", nil, size, now).Active {
			t.Errorf("%s: another owner of that name inherits the losses", name)
		}
	}
}

func TestOneFailingPodAmongManyDelaysOnlyItself(t *testing.T) {
	const size = 500
	var losses Losses
	var waits []int
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	healthy := newPods("healthy", size-1)
	for round := range 17 {
		losses.Created(newPods(fmt.Sprint(round), 1)[0], now)
		delay, _ := losses.Observe(healthy, size, now)
		// Meanwhile the set grows, and a healthy pod is deleted.
		if later, _ := losses.Observe(healthy[1:], size+10, now); delay.Left > 0 && (later.Withheld != 1 || later != delay) {
			t.Errorf("In wait %d, the delay changes from %+v to %+v", round, delay, later)
		}
		waits, now = append(waits, int(delay.Left.Seconds())), now.Add(delay.Left)
		if after, _ := losses.Observe(healthy, size, now); after.Withheld > 0 {
			t.Errorf("After wait %d, %d pods are withheld", round, after.Withheld)
		}
	}
	if want := append(make([]int, 9), 1, 2, 4, 8, 16, 32, 60, 60); !slices.Equal(waits, want) {
		t.Errorf("Want waits of %v seconds, have %v", want, waits)
	}
}

func TestAScaleDownLeavesFewerWithheld(t *testing.T) {
	const size = 10
	var losses Losses
	now, healthy := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), newPods("healthy", size/2)
	for round := range freeRounds {
		for _, pod := range newPods(fmt.Sprint(round), size/2) {
			losses.Created(pod, now)
		}
		losses.Observe(healthy, size, now)
	}
	losses.Observe(healthy, len(healthy)+1, now)
	if delay, _ := losses.Observe(healthy, size, now); delay.Withheld != 1 {
		t.Errorf("After a scale-down and a scale-up, the delay is %+v", delay)
	}
}

func TestOneMishapIsNoReasonToWait(t *testing.T) {
	const size, lost = 500, 300
	var losses Losses
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	pods := newPods("web", size+lost)
	for _, pod := range pods[:size] {
		losses.Created(pod, now)
	}
	losses.Observe(pods[lost:size], size, now)
	for _, pod := range pods[size:] {
		losses.Created(pod, now)
	}
	for i, pod := range pods[lost:] {
		pod.Ready = true
		if delay, _ := losses.Observe(pods[lost:], size, now); delay.Active {
			t.Fatalf("With %d ready pods, the delay is %+v", i+1, delay)
		}
	}
}

func TestOldLossesAreForgottenWhileASetKeepsGrowing(t *testing.T) {
	const size = 5
	var losses Losses
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	create := func(prefix string, n int) []*podcache.Pod {
		pods := newPods(prefix, n)
		for _, pod := range pods {
			losses.Created(pod, now)
		}
		return pods
	}
	// Each round takes as long as it can: the whole wait, and then nearly all of the probation.
	var delay Delay
	for round := range 10 {
		create(fmt.Sprint("lost-", round), size)
		now = now.Add(probation - time.Second)
		delay, _ = losses.Observe(nil, size, now)
		now = now.Add(delay.Left)
	}
	if delay.Left != maxDelay {
		t.Fatalf("After slow losses, the delay is %+v", delay)
	}

	var pods []*podcache.Pod
	for end := now.Add(forgetAfter); now.Before(end); now = now.Add(probation / 2) {
		pods = append(pods, create(now.String(), 1)...)
		delay, _ = losses.Observe(pods, len(pods), now)
	}
	if delay.Active {
		t.Errorf("Long after the last loss, the delay is %+v", delay)
	}
	if delay, _ = losses.Observe(pods[:len(pods)-1], len(pods), now); delay.Active {
		t.Errorf("After one more loss, the delay is %+v", delay)
	}
}

func newPods(prefix string, n int) []*podcache.Pod {
	pods := make([]*podcache.Pod, n)
	for i := range pods {
		pods[i] = &podcache.Pod{ObjectMeta: metav1.ObjectMeta{UID: types.UID(fmt.Sprint(prefix, "-", i))}}
	}
	return pods
}
