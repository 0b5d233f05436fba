package contract

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/history"
)

type suite struct {
	env       *harness.Env
	scenarios []Scenario
	oracle    *oracle
	history   *history.History
}

// Run plays the scenarios under each fault in turn. $CONTROLLERS chooses some, with commas between their names.
// The cluster must have the roles for service accounts: the harness fails a test for each request that they forbid.
func Run(t *testing.T, env *harness.Env, scenarios []Scenario) {
	t.Helper()
	s := &suite{env: env, scenarios: choose(t, scenarios), oracle: &oracle{runs: map[string]*run{}}}
	wanted := func(key string) bool {
		return namespacePattern.MatchString(key) || slices.ContainsFunc(s.scenarios, func(s Scenario) bool { return s.isShared(path.Base(key)) })
	}
	s.history = history.Follow(t, env.Cluster, wanted, s.oracle.judge)
	harness.Must(t, env.SimulateNodesThatPull(t.Context(), Pulls, SharedNode))

	// This one is first, since each of its many daemons lists all that earlier plays have left.
	t.Run("a kill after every write", s.killAfterEveryWrite)
	if inStock := filter(s.scenarios, isInStock); len(inStock) > 0 {
		t.Run("takeover and hand-back", func(t *testing.T) { s.takeOverAndHandBack(t, inStock) })
	}
	if inTurn := filter(s.scenarios, func(s Scenario) bool { return isInStock(s) && !s.StockLooksOnce }); len(inTurn) > 0 {
		t.Run("one Lease with stock", func(t *testing.T) { s.shareLease(t, inTurn) })
	}
	t.Run("a relist and rest", s.relistAndRest)
	t.Run("lost replies", s.loseReplies)
	t.Run("delayed watches", func(t *testing.T) { s.forEachLag(t, s.delayWatches) })
	t.Run("a change of leader", func(t *testing.T) { s.forEachLag(t, s.changeLeader) })
}

// BrokenImage is an image whose pods stay pending.
const BrokenImage = "broken"

// Pulls reports whether the simulated Node can run an image.
func Pulls(image string) bool { return !strings.HasPrefix(image, BrokenImage) }

func choose(t *testing.T, scenarios []Scenario) []Scenario {
	t.Helper()
	var chosen []Scenario
	for name := range strings.FieldsSeq(strings.ReplaceAll(os.Getenv("CONTROLLERS"), ",", " ")) {
		matching := filter(scenarios, func(s Scenario) bool { return s.Controller == name })
		if chosen = append(chosen, matching...); len(matching) == 0 {
			t.Fatalf("CONTROLLERS names %q, which has no scenario", name)
		}
	}
	if len(chosen) == 0 {
		chosen = scenarios
	}
	for _, scenario := range chosen {
		if len(scenario.Steps) < 2 || len(scenario.Kinds) == 0 || len(scenario.Invariants) == 0 {
			t.Fatalf("The scenario of %s needs two steps, a kind and an invariant", scenario.Controller)
		}
	}
	return chosen
}

func filter(scenarios []Scenario, keep func(Scenario) bool) []Scenario {
	return slices.DeleteFunc(slices.Clone(scenarios), func(s Scenario) bool { return !keep(s) })
}

func isInStock(s Scenario) bool {
	return !s.NoTakeover && slices.Contains(slices.Concat(cluster.Builtin, cluster.Gated, cluster.Keyed), s.Controller)
}

// commandLine returns the flags that run the scenarios' controllers, and more.
func commandLine(scenarios []Scenario, more ...string) []string {
	controllers, flags := sets.New(more...), sets.New[string]()
	for _, scenario := range scenarios {
		controllers.Insert(scenario.Controller).Insert(scenario.Needs...)
		flags.Insert(scenario.Flags...)
	}
	return append(sets.List(flags), "--controllers="+strings.Join(sets.List(controllers), ","))
}

// daemon is Reeve behind a proxy of its own.
type daemon struct {
	*harness.Daemon
	proxy *cluster.Proxy
}

// startReeve returns once all of the scenarios' controllers are in state.
func (s *suite) startReeve(t *testing.T, scenarios []Scenario, state string) daemon {
	t.Helper()
	proxy := s.env.StartProxy(t)
	d := daemon{s.env.StartAt(t, proxy.URL(), reeveFlags(scenarios, "--leader-elect-retry-period=500ms")...), proxy}
	d.AwaitAll(t, state, "")
	return d
}

func reeveFlags(scenarios []Scenario, election string) []string {
	return append(commandLine(scenarios), "--use-service-account-credentials", election)
}

// hold keeps back the daemon's watches of some kinds until release is called.
func (d daemon) hold(kinds []string) (release func()) {
	var releases []func()
	for _, kind := range kinds {
		releases = append(releases, d.proxy.Hold(harness.ResourceOf(kind).Resource))
	}
	return func() {
		for _, release := range releases {
			release()
		}
	}
}

func kindsOf(scenarios []Scenario) []string {
	kinds := sets.New[string]()
	for _, scenario := range scenarios {
		kinds.Insert(scenario.Kinds...)
	}
	return sets.List(kinds)
}
