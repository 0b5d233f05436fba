package owned

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

// ReasonPodsLost is that of the event or condition which says that replacements are delayed.
const ReasonPodsLost = "PodsLost"

const (
	// probation is how long a new pod that is not ready must last, for its end not to count as a loss.
	probation = 30 * time.Second
	// A group may lose this many times its size, and no fewer than freeLosses pods, before replacements wait.
	freeRounds, freeLosses = 2, 10
	firstDelay, maxDelay   = time.Second, time.Minute
)

// Losses counts the pods of a group that end as soon as they are made, as when a kubelet rejects each of them.
// The zero value is ready to use.
type Losses struct {
	// onProbation holds when each new pod was made.
	onProbation map[types.UID]time.Time
	count       int
	last        time.Time
}

// Delay is what its losses mean for a group.
type Delay struct {
	// Active is whether the group has lost more pods than are replaced at once.
	Active bool
	// Left is how long it must still wait to create one, and RecheckAfter when Active may end without an event.
	Left, RecheckAfter time.Duration
}

// Created puts a new pod on probation.
func (l *Losses) Created(pod *podcache.Pod, now time.Time) {
	if l.onProbation == nil {
		l.onProbation = map[types.UID]time.Time{}
	}
	l.onProbation[pod.UID] = now
}

// Deleted excuses a pod that its owner has deleted.
func (l *Losses) Deleted(pod *podcache.Pod) { delete(l.onProbation, pod.UID) }

// Observe counts the losses of a group that has pods, and wants size of them. Once it has recovered, drop l.
func (l *Losses) Observe(pods []*podcache.Pod, size int, now time.Time) (delay Delay, recovered bool) {
	active := map[types.UID]*podcache.Pod{}
	for _, pod := range pods {
		if pod.Active() {
			active[pod.UID] = pod
		}
	}
	maps.DeleteFunc(l.onProbation, func(uid types.UID, created time.Time) bool {
		pod, young := active[uid], now.Sub(created) < probation
		if pod == nil && young {
			l.count, l.last = l.count+1, now
		}
		return pod == nil || pod.Ready || !young
	})
	if len(l.onProbation) == 0 && len(active) >= size {
		return Delay{}, true
	}
	excess := l.count - max(freeRounds*size, freeLosses)
	if excess < 0 {
		return Delay{}, false
	}
	const mostDoublings = 6
	wait := min(firstDelay<<min(excess/max(size, 1), mostDoublings), maxDelay)
	return Delay{Active: true, Left: max(l.last.Add(wait).Sub(now), 0), RecheckAfter: probation}, false
}
