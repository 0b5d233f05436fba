//go:build system

// Package conformance runs Kubernetes' own conformance tests on a cluster whose
// built-in controllers are Reeve's. Run it with make conformance.
package conformance

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// wanted is how many tests the patterns below choose.
const wanted = 51

var (
	focus = []string{
		`\[sig-apps\] (Deployment|ReplicaSet|ReplicationController|DisruptionController) `,
		`\[sig-api-machinery\] (Namespaces|OrderedNamespaceDeletion|Garbage collector) `,
		`\[sig-auth\] ServiceAccounts should (guarantee kube-root-ca.crt|run through the lifecycle|update a)`,
		`\[sig-network\] (EndpointSlice|EndpointSliceMirroring|Endpoints|EndpointsController|Service endpoints latency) `,
		`\[sig-node\] (NoExecuteTaintManager|Node Lifecycle) `,
	}
	// These send traffic to a real container.
	skip = []string{"should serve a basic image on each replica", "should support a Service with multiple"}
)

func TestMain(m *testing.M) {
	harness.SetUpNetwork()
	m.Run()
}

func TestConformance(t *testing.T) {
	env := harness.Env{Cluster: harness.StartCluster(t)}
	env.Program = harness.Try(cluster.BuildReeve(t.Context(), env.Dir)).Must(t)
	harness.Must(t, env.InstallRoles(t.Context(), cluster.BuiltinServiceAccounts))
	harness.Try(env.StartStock(cluster.StockForTheRest)).Must(t)
	// The tests name an image that cannot be pulled by leaving out its registry.
	harness.Must(t, env.SimulateNodesThatPull(t.Context(), func(image string) bool { return strings.Contains(image, "/") }, "node-1", "node-2"))
	daemon := env.Start(t, slices.Concat(cluster.PodRanges, []string{"--controllers=builtin", "--use-service-account-credentials"})...)
	daemon.MayBeRefused = true // one test exceeds a quota
	daemon.AwaitAll(t, "running", "")

	report := filepath.Join(t.TempDir(), "report.json")
	e2e := exec.CommandContext(t.Context(), os.Getenv("E2E_TEST"), "--provider=skeleton", "--kubeconfig="+env.Kubeconfig,
		"--kubectl-path="+filepath.Join(env.Programs, "kubectl"), "--ginkgo.no-color", "--ginkgo.silence-skips", "--ginkgo.json-report="+report,
		"--ginkgo.label-filter=Conformance", "--ginkgo.focus="+strings.Join(focus, "|"), "--ginkgo.skip="+strings.Join(skip, "|"))
	e2e.Stdout, e2e.Stderr = os.Stdout, os.Stderr
	if err := e2e.Run(); err != nil {
		t.Error(err)
	}

	var suites []struct {
		SpecReports []struct{ LeafNodeType, State string }
	}
	harness.Must(t, json.Unmarshal(harness.Try(os.ReadFile(report)).Must(t), &suites))
	passed := 0
	for _, spec := range suites[0].SpecReports {
		if spec.LeafNodeType == "It" && spec.State == "passed" {
			passed++
		}
	}
	if passed != wanted {
		t.Errorf("%d tests passed, not %d", passed, wanted)
	}
}
