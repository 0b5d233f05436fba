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
	// Replacements wait once a group has lost its new pods freeRounds times over, and no fewer than freeLosses pods.
	freeRounds, freeLosses = 2, 10
	firstDelay, maxDelay   = time.Second, time.Minute
	// forgetAfter is longer than a replacement can take to be made and lost, so it ends no run of losses.
	forgetAfter = maxDelay + 2*probation
)

// Losses counts the pods of a group that end as soon as they are made, as when a kubelet rejects each of them.
// The zero value is ready to use.
type Losses struct {
	// onProbation holds when each new pod was made.
	onProbation map[types.UID]time.Time
	// until is when the present wait ends. It is zero while the losses are few.
	until    time.Time
	lastLoss time.Time
	// count is of all lost pods, and withheld of those whose replacements wait.
	count, withheld int
	// rounds grows by one each time that as many pods are lost as are new or missing.
	rounds float64
}

// Delay is what its losses mean for a group.
type Delay struct {
	// Active is whether the group has lost more pods than are replaced at once.
	Active bool
	// Withheld is how many replacements must wait for Left. Any other pod may be created.
	Withheld int
	Left     time.Duration
	// RecheckAfter is when Active may end without an event.
	RecheckAfter time.Duration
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
	lost := 0
	maps.DeleteFunc(l.onProbation, func(uid types.UID, created time.Time) bool {
		pod, young := active[uid], now.Sub(created) < probation
		if pod == nil && young {
			lost++
		}
		return pod == nil || pod.Ready || !young
	})
	// The pods that have lasted play no part, or one failing pod could hide among hundreds.
	missing := max(size-len(active), 0)
	newOrMissing := len(l.onProbation) + missing
	if newOrMissing == 0 {
		return Delay{}, true
	}
	// A group that always has a new pod never recovers as a whole.
	if now.Sub(l.lastLoss) >= forgetAfter {
		*l = Losses{onProbation: l.onProbation}
	}
	if lost > 0 {
		l.lose(lost, newOrMissing, now)
	}
	if !l.until.IsZero() {
		delay = Delay{Active: true, Left: max(l.until.Sub(now), 0), RecheckAfter: probation}
	}
	if l.withheld = min(l.withheld, missing); delay.Left == 0 {
		l.withheld = 0
	}
	delay.Withheld = l.withheld
	return delay, false
}

func (l *Losses) lose(lost, newOrMissing int, now time.Time) {
	l.count, l.withheld, l.lastLoss = l.count+lost, l.withheld+lost, now
	l.rounds += min(float64(lost)/float64(newOrMissing), 1)
	if l.count >= freeLosses && l.rounds >= freeRounds {
		const mostDoublings = 6
		doublings := min(int(l.rounds)-freeRounds, (l.count-freeLosses)/newOrMissing, mostDoublings)
		l.until = now.Add(min(firstDelay<<doublings, maxDelay))
	}
}
