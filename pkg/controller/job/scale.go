package job

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/pkg/internal/podcontrol"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// newPod is a pod to create.
type newPod struct {
	index    int
	failures indexFailures
}

// wanted is how many pods should be active.
func (t *tally) wanted() int {
	switch spec := t.job.Spec; {
	case spec.Suspend:
		return 0
	case spec.Completions != nil:
		return max(0, min(int(spec.Parallelism), completions(t.job)-t.succeeded))
	case t.succeeded > 0:
		return len(t.active)
	default:
		return int(spec.Parallelism)
	}
}

// surplus returns the active pods to delete: first those with no index of their own, then those that have done least.
func (t *tally) surplus() []*podcache.Pod {
	if !indexed(t.job) && len(t.active) <= t.wanted() {
		return nil
	}
	var surplus, kept []*podcache.Pod
	seen := sets.New[int]()
	for _, pod := range slices.Backward(podcontrol.ByProgress(t.active)) {
		if index, valid := indexOf(t.job, pod); !valid || index != noIndex && seen.Has(index) {
			surplus = append(surplus, pod)
		} else {
			seen.Insert(index)
			kept = append(kept, pod)
		}
	}
	surplus = append(surplus, kept[min(len(kept), t.wanted()):]...)
	return surplus[:min(len(surplus), podcontrol.MaxPerSync)]
}

// missing returns the pods to create now, and how long a back-off holds others up.
func (t *tally) missing(past history, now time.Time) (pods []newPod, wait time.Duration) {
	n := t.wanted()
	for _, pod := range t.pods {
		if !pod.Terminal() && !failed(t.job, pod) {
			n--
		}
	}
	switch n = min(n, podcontrol.MaxPerSync); {
	case n <= 0:
		return nil, 0
	case t.job.Spec.BackoffLimitPerIndex == nil && past.wait(now) > 0:
		return nil, past.wait(now)
	case !indexed(t.job):
		return slices.Repeat([]newPod{{index: noIndex}}, n), 0
	}
	for _, index := range t.takenIndexes().lowestAbsent(n, completions(t.job)) {
		if pod, left := t.successor(index, now); left == 0 {
			pods = append(pods, pod)
		} else {
			wait = worker.Sooner(wait, left)
		}
	}
	return pods, wait
}

func (t *tally) successor(index int, now time.Time) (pod newPod, wait time.Duration) {
	previous := t.lastFailed[index]
	if previous == nil {
		return newPod{index: index}, 0
	}
	failures := failuresBefore(previous)
	if ignored(t.job, previous) {
		failures.ignored++
	} else {
		failures.counted++
	}
	return newPod{index: index, failures: failures}, backoffLeft(failures.total(), previous.Outcome.Finished, now)
}
