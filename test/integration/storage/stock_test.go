package storage

import (
	"fmt"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// states has, for each seed, a description of its world after each write.
type states [][][]string

// playInSteps plays each seed's history, and lets the manager finish after each write.
func (r *rig) playInSteps(t *testing.T, underStock bool, history func(*player)) states {
	t.Helper()
	players := r.newPlayers(t, false)
	seen := make(states, len(players))
	var playing sync.WaitGroup
	for i, p := range players {
		playing.Go(func() {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				p.world = p.in(t)
				p.underStock = underStock
				p.afterWrite = func() { seen[i] = append(seen[i], append(p.settle(), fmt.Sprint("after step ", len(p.played)))) }
				history(p)
			})
		})
	}
	playing.Wait()
	return seen
}

func wantSame(t *testing.T, stock, ours states) {
	t.Helper()
	if diff := cmp.Diff(stock, ours); diff != "" {
		t.Errorf("The managers differ (-stock +Reeve):\n%s", diff)
	}
}

// testAgainstStock plays the same histories to each manager, and compares them after each write.
func (r *rig) testAgainstStock(t *testing.T) {
	history := func(p *player) {
		p.begin()
		for range 14 * harness.Setting(t, "PASSES", 1) {
			p.step()
		}
	}
	// Each takes an attachment that is there at its start for an earlier leader's, and deletes it if no pod wants it.
	w := r.newWorld(t, "a")
	leftOver := w.attachByHand()
	d := startReeve(t, "running", noElection)
	ours := r.playInSteps(t, false, history)
	w.await(leftOver, "", harness.Absent)
	d.Stop(t)
	w = r.newWorld(t, "a")
	leftOver = w.attachByHand()
	r.startStock(t)
	wantSame(t, r.playInSteps(t, true, history), ours)
	w.patch("Node/$NS-a", byHandNow) // stock takes it to be in use until the Node next changes
	w.await(leftOver, "", harness.Absent)
	t.Run("a tool's attachment", func(t *testing.T) { spareAToolsAttachment(r.newWorld(t, "a", "b")) })
}

// testSidelinesAgainstStock adds recycling, attributes classes, ephemeral volumes and devices to those histories.
func (r *rig) testSidelinesAgainstStock(t *testing.T) {
	// An intended difference: stock's recyclers all edit one pod template, so of two at once, one may wait for a pod that
	// was made under the other's name. Reeve copies the template.
	var oneRecycler sync.Mutex
	history := func(p *player) {
		if _, recycles := p.sideline.(*recycling); recycles && p.underStock {
			oneRecycler.Lock()
			defer oneRecycler.Unlock()
		}
		p.begin()
		p.sideline.begin()
		for range 10 * harness.Setting(t, "PASSES", 1) {
			p.sideline.step()
			p.removeFinishedJobs()
			p.step()
		}
	}
	d := startReeve(t, "running", noElection)
	ours := r.playInSteps(t, false, history)
	d.Stop(t)
	r.startStock(t)
	wantSame(t, r.playInSteps(t, true, history), ours)
}
