package contract

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/staging/stockpod"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

var signals = []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}

// ending is how a leader's term ends.
type ending struct {
	step   int
	signal syscall.Signal
}

// endings plans the terms of two managers that lead in turn, over plays of some steps. Each is ended by each
// signal in each step before any case repeats. The first term begins with step 0, which it plays to the end.
func endings(count, steps int) []ending {
	var plan []ending
	ended, step := [2][]int{make([]int, steps), make([]int, steps)}, 0
	for term := range count {
		times := ended[term%2]
		for step = (step + 1) % steps; times[step] > slices.Min(times); {
			step = (step + 1) % steps
		}
		plan = append(plan, ending{step: step, signal: signals[(times[step]+step)%len(signals)]})
		times[step]++
	}
	return plan
}

// planHandovers returns two endings or, if that is set, $HANDOVERS of them, which must then cover every case.
func planHandovers(t *testing.T, steps int) []ending {
	t.Helper()
	count := os.Getenv("HANDOVERS")
	if count == "" {
		return endings(2, steps)
	}
	plan := endings(harness.Try(strconv.Atoi(count)).Must(t), steps)
	cases := [2]sets.Set[ending]{{}, {}}
	for term, end := range plan {
		cases[term%2].Insert(end)
	}
	if have, want := cases[0].Len()+cases[1].Len(), len(cases)*len(signals)*steps; have != want {
		t.Fatalf("HANDOVERS=%s covers %d of the %d cases of manager, signal and step", count, have, want)
	}
	return plan
}

// shareLease passes stock's own Lease between stock and Reeve. Both have the same command line
// and only the bootstrap roles. Each leader ends in the middle of a step.
func (s *suite) shareLease(t *testing.T, scenarios []Scenario) {
	t.Helper()
	s.oracle.admitStock(t)
	steps := 0
	for _, scenario := range scenarios {
		steps = max(steps, len(scenario.Steps))
	}
	plan := planHandovers(t, steps)
	flags := slices.Concat(stockFlags(scenarios), cluster.ShortLease)
	start := func(turn int) *cluster.Reeve {
		if turn%2 == 0 {
			return s.env.StartStockManager(t, flags...)
		}
		reeve := s.env.StartInPlace(t, flags...)
		reeve.AwaitAll(t, "standby", "")
		return reeve.Reeve
	}

	p := s.newPlay(t, scenarios)
	p.begin(0)
	leader := start(0)
	p.await()
	var finished []*run
	step := 0
	beginStep := func() {
		if step = (step + 1) % steps; step == 0 {
			p.settle()
			finished = append(finished, p.runs...)
			p = s.newPlay(t, scenarios)
		}
		p.begin(0)
	}
	for term, end := range plan {
		holder, successor := s.awaitHolder(t, ""), start(term+1)
		for beginStep(); step != end.step; beginStep() {
			p.await()
		}
		t.Logf("%s is %s in step %d", []string{"Stock", "Reeve"}[term%2], end.signal, step+1)
		harness.Must(t, leader.Signal(end.signal))
		<-leader.Exited()
		leader = successor
		s.awaitHolder(t, holder)
		p.await()
		s.wantLeftAlone(t, finished)
	}
	p.advance(0)
}

// awaitHolder returns who holds stock's Lease, once that is another than previous.
func (s *suite) awaitHolder(t *testing.T, previous string) (holder string) {
	t.Helper()
	harness.Eventually(t, func(ctx context.Context) error {
		lease, err := s.env.Client.CoordinationV1().
			Leases(metav1.NamespaceSystem).
			Get(ctx, stockpod.LeaseName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if holder = *lease.Spec.HolderIdentity; holder == "" || holder == previous {
			return errors.New("no successor holds the Lease")
		}
		return nil
	})
	return holder
}
