package contract

import (
	"slices"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// takeOverAndHandBack gives each manager the other's unfinished plays. Stock's writes are held to the invariants too.
func (s *suite) takeOverAndHandBack(t *testing.T, scenarios []Scenario) {
	t.Helper()
	s.oracle.admitStock(t)
	// Stock's pod collector looks at its start and then every 20 seconds, so the first steps come before that start.
	first := s.newPlay(t, scenarios)
	first.begin(0)
	stock := s.startStock(t, scenarios)
	first.advance(1)
	first.settle()
	stock.Kill()

	mark := s.env.Mark(t)
	reeve := s.startReeve(t, scenarios, "running")
	second := s.showWork(t, scenarios)
	first.wantNoWrite(mark, "at the takeover")
	first.advance(0)
	second.advance(1)
	reeve.Stop(t)
	first.settle()
	second.settle()

	third := s.newPlay(t, scenarios)
	third.begin(0)
	s.startStock(t, scenarios)
	third.await()
	third.settle()
	s.wantLeftAlone(t, slices.Concat(first.runs, second.runs))
	first.await()
	second.await()
}

// wantLeftAlone fails the test if the objects of runs that were at rest have been written since.
func (s *suite) wantLeftAlone(t *testing.T, runs []*run) {
	t.Helper()
	for _, r := range runs {
		for _, object := range s.oracle.takeChanges(r) {
			expected := func(rewritten string) bool { return r.space.expand(rewritten) == object }
			if object != eventKind && object != r.Shared && !slices.ContainsFunc(r.StockRewrites, expected) {
				t.Errorf("The next manager wrote %s of %s, in %s", object, r.Controller, r.space.Name)
			}
		}
	}
}

func stockFlags(scenarios []Scenario) []string {
	var needs, flags []string
	for _, scenario := range scenarios {
		needs, flags = append(needs, scenario.StockNeeds...), append(flags, scenario.StockFlags...)
	}
	return slices.Concat(flags, commandLine(scenarios, needs...), []string{"--kube-api-qps=1000", "--kube-api-burst=1000"})
}

func (s *suite) startStock(t *testing.T, scenarios []Scenario) *cluster.Process {
	t.Helper()
	flags := append(stockFlags(scenarios), "--leader-elect=false")
	stock := harness.Try(s.env.StartStock(flags...)).Must(t)
	t.Cleanup(func() {
		if stock.Kill(); t.Failed() {
			t.Logf("The end of stock's log:\n%s", stock.Tail(20))
		}
	})
	return stock
}
