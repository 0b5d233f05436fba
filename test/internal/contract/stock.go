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
	for _, r := range slices.Concat(first.runs, second.runs) {
		for _, object := range s.oracle.takeChanges(r) {
			if object != eventKind && object != r.Shared && !slices.ContainsFunc(r.StockRewrites, func(expected string) bool { return r.space.expand(expected) == object }) {
				t.Errorf("Stock wrote %s at the hand-back of %s, in %s", object, r.Controller, r.space.Name)
			}
		}
	}
	first.await()
	second.await()
}

func (s *suite) startStock(t *testing.T, scenarios []Scenario) *cluster.Process {
	t.Helper()
	var needs, flags []string
	for _, scenario := range scenarios {
		needs, flags = append(needs, scenario.StockNeeds...), append(flags, scenario.StockFlags...)
	}
	flags = slices.Concat(flags, commandLine(scenarios, needs...), []string{"--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=1000"})
	stock := harness.Try(s.env.StartStock(flags...)).Must(t)
	t.Cleanup(func() {
		if stock.Kill(); t.Failed() {
			t.Logf("The end of stock's log:\n%s", stock.Tail(20))
		}
	})
	return stock
}
