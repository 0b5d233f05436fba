// Package contract has a scenario for each controller, one to a file, and plays them under the faults of test/internal/contract.
package contract

import (
	"slices"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/contract"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

var (
	env harness.Env
	// scenarios is filled by each file's init, so that a new controller edits no other's file.
	scenarios []contract.Scenario
)

func TestMain(m *testing.M) {
	harness.Main(m, &env, cluster.BuiltinServiceAccounts, addPodGroups, addCredentials, addDevices, addGatedCredentials, addStorageVersions)
}

func TestEachBuiltinControllerHasAScenario(t *testing.T) {
	names := slices.Concat(cluster.Builtin, cluster.Keyed)
	if harness.Try(env.AtLeast(37)).Must(t) {
		names = append(names, cluster.Gated...)
	}
	for _, name := range names {
		if !slices.ContainsFunc(scenarios, func(s contract.Scenario) bool { return s.Controller == name }) {
			t.Errorf("%s has none", name)
		}
	}
}

func TestContract(t *testing.T) {
	harness.InstallCRDs(t, env.Cluster, harness.Try(env.ReeveCRDs()).Must(t), objects.GameServer.CRD())
	metricsAPIs.Serve(t, env.Cluster)
	contract.Run(t, &env, scenarios)
}
