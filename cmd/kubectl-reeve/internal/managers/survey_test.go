package managers

import (
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/staging/status"
)

func TestRunner(t *testing.T) {
	reeve := func(state status.State, stale bool) []Reeve {
		return []Reeve{{Lease: "l", Stale: stale, Report: status.Report{Controllers: []status.Controller{{Name: controllers.Disruption, State: state, Reason: "because"}}}}}
	}
	pod := func(flag string) []StockPod { return []StockPod{{Command: []string{"--controllers=" + flag}}} }
	for want, test := range map[string]struct {
		Survey
		attended bool
	}{
		"neither Reeve nor":            {Survey{Stock: Stock{Pods: pod("*,-disruption"), Live: true}}, false},
		"Reeve runs":                   {Survey{Reeves: reeve(status.Running, false)}, true},
		"is failing: because":          {Survey{Reeves: reeve(status.Failing, false)}, true},
		"is waiting: because":          {Survey{Reeves: reeve(status.Waiting, false)}, false},
		"no replica holds Lease l":     {Survey{Reeves: reeve(status.Running, true)}, false},
		"kube-controller-manager runs": {Survey{Reeves: reeve(status.Waiting, false), Stock: Stock{Pods: pod("*")}}, true},
		"whose Lease has expired":      {Survey{Stock: Stock{Pods: pod("*"), Expired: true}}, false},
		"cannot be seen":               {Survey{Stock: Stock{Live: true}}, true},
	} {
		if have, attended := test.Runner(controllers.Named(controllers.Disruption)); !strings.Contains(have, want) || attended != test.attended {
			t.Errorf("want %q, %t; have %q, %t", want, test.attended, have, attended)
		}
	}
}
