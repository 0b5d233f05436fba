package nodelifecycle

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reeve-k8s/reeve/pkg/internal/nodeinfo"
)

// turnLasts outlives a few conflicts, yet lets no burst build up while writes fail.
const turnLasts = 10 * time.Second

// pacer gives unready Nodes their turns for a NoExecute taint, at each zone's rate.
type pacer struct {
	limits Limits

	mu       sync.Mutex
	blackout bool
	// These hold the time of the last turn in each zone, and of each Node that still waits.
	zoneTurns map[string]time.Time
	nodeTurns map[types.UID]time.Time
}

// round is what the pacer made of one survey.
type round struct {
	turns []*corev1.Node
	// wait is the time until another turn is due, or the longest wait if that is less.
	wait                         time.Duration
	blackoutBegan, blackoutEnded bool
}

func newPacer(limits Limits) *pacer {
	return &pacer{limits: limits, zoneTurns: map[string]time.Time{}}
}

// advance gives at most one turn in each zone.
func (p *pacer) advance(all zones, now time.Time, longestWait time.Duration) round {
	p.mu.Lock()
	defer p.mu.Unlock()
	blackout, looming := all.blackout()
	r := round{wait: longestWait, blackoutBegan: blackout && !p.blackout, blackoutEnded: p.blackout && !blackout}
	earlier := p.nodeTurns
	p.blackout, p.nodeTurns = blackout, map[types.UID]time.Time{}
	maps.DeleteFunc(p.zoneTurns, func(name string, _ time.Time) bool { return all[name] == nil })

	for name, z := range all {
		rate := p.limits.rateIn(z)
		if looming || rate == 0 {
			continue
		}
		var line []*corev1.Node
		for _, node := range z.untainted {
			if p.nodeTurns[node.UID] = earlier[node.UID]; !p.hasTurn(node, now) {
				line = append(line, node)
			}
		}
		if len(line) == 0 {
			continue
		}
		secondsLeft := 1/rate - now.Sub(p.zoneTurns[name]).Seconds()
		if secondsLeft <= 0 {
			first := slices.MinFunc(line, p.compare)
			p.zoneTurns[name], p.nodeTurns[first.UID] = now, now
			r.turns, secondsLeft = append(r.turns, first), 1/rate
		}
		if secondsLeft < r.wait.Seconds() {
			r.wait = time.Duration(secondsLeft * float64(time.Second))
		}
	}
	return r
}

// compare puts the longest unready first, but a Node that has missed a turn last.
func (p *pacer) compare(a, b *corev1.Node) int {
	since := func(node *corev1.Node) time.Time {
		return nodeinfo.Condition(node, corev1.NodeReady).LastTransitionTime.Time
	}
	return cmp.Or(p.nodeTurns[a.UID].Compare(p.nodeTurns[b.UID]), since(a).Compare(since(b)), strings.Compare(a.Name, b.Name))
}

func (p *pacer) hasTurn(node *corev1.Node, now time.Time) bool {
	return now.Sub(p.nodeTurns[node.UID]) < turnLasts
}

func (p *pacer) evictionOf(node *corev1.Node, now time.Time) eviction {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.blackout:
		return mustStop
	case p.hasTurn(node, now):
		return mayBegin
	default:
		return mayContinue
	}
}
