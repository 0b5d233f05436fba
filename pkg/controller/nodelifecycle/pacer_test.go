package nodelifecycle

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var stockLimits = Limits{Rate: 0.1, UnhealthyRate: 0.01, UnhealthyShare: 0.55, SmallZone: 50}

// turnsWithin surveys whenever the pacer asks, and lists the turns as "node@second".
func turnsWithin(seconds float64, limits Limits, nodes []sighting, refused string) string {
	p := newPacer(limits)
	var turns []string
	for now := epoch; now.Before(at(seconds)); {
		r := p.advance(countZones(nodes), now, 7*time.Second)
		slices.SortFunc(r.turns, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
		for _, node := range r.turns {
			turns = append(turns, fmt.Sprintf("%s@%.0f", node.Name, now.Sub(epoch).Seconds()))
			if node.Name != refused {
				node.Spec.Taints = taintsFor(node, p.evictionOf(node, now), now)
			}
		}
		now = now.Add(max(r.wait, shortestSurveyGap))
	}
	return strings.Join(turns, " ")
}

func TestTurns(t *testing.T) {
	n := strings.Repeat
	for name, test := range map[string]struct{ cluster, want string }{
		"all ready":                          {"rrr rr", ""},
		"one every ten seconds":              {"uuurrr", "a0@0 a1@10 a2@20"},
		"each zone has its own rate":         {"uur ur", "a0@0 b0@0 a1@10"},
		"two of three are too few to matter": {"uur", "a0@0 a1@10"},
		"a small unhealthy zone stops":       {"uuurr ur", "b0@0"},
		"tainted Nodes count":                {"tturr", ""},
		"Nodes that never posted count":      {"nnurr", ""},
		"but get no taint":                   {"nrr", ""},
		"Nodes about to fail count":          {"uffrr", ""},
		"just under the share":               {"u" + n("t", 9) + n("r", 10), "a0@0"},
		"exactly the share":                  {"u" + n("t", 10) + n("r", 9), ""},
		"the largest small zone":             {"uu" + n("t", 38) + n("r", 10), ""},
		"a large unhealthy zone slows":       {"uuu" + n("t", 38) + n("r", 10), "a0@0 a1@100"},
		"a lost zone is emptied":             {"uuu r", "a0@0 a1@10 a2@20"},
		"excluded Nodes do not count":        {"xxurr", "a0@0 a1@10 a2@20"},
		"only excluded Nodes":                {"xx", "a0@0 a1@10"},
		"blackout":                           {"uu u x", ""},
		"looming blackout":                   {"uu f", ""},
	} {
		if have := turnsWithin(150, stockLimits, sight(test.cluster), ""); have != test.want {
			t.Errorf("%s: want %q, have %q", name, test.want, have)
		}
	}
}

func TestOrderOfTurns(t *testing.T) {
	nodes := sight("uuurrr")
	nodes[0].Status.Conditions[0].LastTransitionTime = metav1.NewTime(epoch)
	if want, have := "a1@0 a2@10 a0@20 a1@30", turnsWithin(35, stockLimits, nodes, "a1"); have != want {
		t.Errorf("the longest unready goes first, and a refused Node last: want %q, have %q", want, have)
	}
}

func TestExtremeRates(t *testing.T) {
	for rate, want := range map[float64]string{0: "", 1e-300: "", 1e-6: "a0@0", 1e9: "a0@0 a1@0"} {
		if have := turnsWithin(60, Limits{Rate: rate}, sight("uur"), ""); have != want {
			t.Errorf("at %g a second: want %q, have %q", rate, want, have)
		}
	}
}

func TestBlackout(t *testing.T) {
	p, subject := newPacer(stockLimits), newNode("a0", "")
	for i, step := range []struct {
		cluster      string
		began, ended bool
		want         eviction
	}{
		{"u r", false, false, mayBegin},
		{"u f", false, false, mayContinue}, // the turn is withdrawn, but no taint comes off on a suspicion
		{"t u", true, false, mustStop},
		{"u u", false, false, mustStop},
		{"u r", false, true, mayContinue},
	} {
		now := at(float64(i))
		r := p.advance(countZones(sight(step.cluster)), now, time.Second)
		if have := p.evictionOf(subject, now); r.blackoutBegan != step.began || r.blackoutEnded != step.ended || have != step.want {
			t.Errorf("step %d: want %+v, have %+v and %d", i, step, r, have)
		}
	}
}
