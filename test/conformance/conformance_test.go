//go:build system

// Package conformance runs Kubernetes' own conformance suite under the stock
// manager and under Reeve, and compares the results. Run it with make conformance.
package conformance

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakekubelet"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// These are make's variables, and hack/conformance.sh sets the rest.
var (
	focus       = os.Getenv("FOCUS")
	managers    = os.Getenv("MANAGERS")
	usersConfig = os.Getenv("CLUSTER")
	processes   = os.Getenv("PROCESSES")
	// folder holds ginkgo and the suite, and takes the logs.
	folder = os.Getenv("CONFORMANCE_DIR")
)

var startManager = map[string]func(*testing.T, *harness.Env){"stock": startStock, "reeve": startReeve}

func TestMain(m *testing.M) {
	if usersConfig == "" {
		harness.SetUpNetwork()
	}
	m.Run()
}

func TestConformance(t *testing.T) {
	if usersConfig != "" {
		judge(t, []run{runSuite(t, "cluster", usersConfig)})
		return
	}
	names := strings.Fields(strings.ToLower(strings.ReplaceAll(cmp.Or(managers, "stock,reeve"), ",", " ")))
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(b, a) }) // stock sets the standard
	names = slices.Compact(names)
	runs := make([]run, len(names))
	var side sync.WaitGroup // the tests mostly wait
	for i, name := range names {
		side.Go(func() {
			t.Run(name, func(t *testing.T) {
				start, known := startManager[name]
				if !known {
					t.Fatalf("MANAGERS names %q, which is neither stock nor reeve", name)
				}
				env := startCluster(t)
				start(t, env)
				runs[i] = runSuite(t, name, env.Kubeconfig)
			})
		})
	}
	side.Wait()
	judge(t, runs)
}

func startCluster(t *testing.T) *harness.Env {
	t.Helper()
	env := &harness.Env{Cluster: harness.StartCluster(t)}
	harness.Must(t, env.AdmitServiceAccounts(t.Context()))
	kubeconfig := harness.Try(env.WriteKubeconfig(env.URL(), "system:kube-scheduler")).Must(t)
	scheduler := filepath.Join(env.Programs, "kube-scheduler")
	harness.Try(env.StartProcess(scheduler, "--kubeconfig="+kubeconfig, "--secure-port=0", "--leader-elect=false")).Must(t)
	harness.Must(t, fakekubelet.Start(t.Context(), env.Cluster, "node-1", "node-2"))
	return env
}

// commandLine adds to kubeadm's, which both managers get, with only the bootstrap roles.
var commandLine = append([]string{cluster.KubeadmControllers}, cluster.PodRanges...)

func startStock(t *testing.T, env *harness.Env) {
	t.Helper()
	stock := env.StartStockManager(t, commandLine...)
	t.Cleanup(func() {
		select {
		case <-stock.Exited(): // it does when it loses its Lease, on a machine that is too busy
			t.Errorf("Stock has exited, so it sets no standard:\n%s", stock.Tail(5))
		default:
		}
	})
}

func startReeve(t *testing.T, env *harness.Env) {
	t.Helper()
	env.Program = harness.Try(cluster.BuildReeve(t.Context(), env.Dir)).Must(t)
	daemon := env.StartInPlace(t, commandLine...)
	// Some tests exceed a quota, or have a webhook or a policy deny a write.
	daemon.MayBeDenied = regexp.MustCompile(`exceeded quota|admission webhook .* denied|ValidatingAdmissionPolicy .* denied`)
	daemon.AwaitAll(t, "running", "")
}

func runSuite(t *testing.T, name, kubeconfig string) run {
	t.Helper()
	log := harness.Try(os.Create(filepath.Join(folder, name+".log"))).Must(t)
	defer log.Close()
	report := filepath.Join(t.TempDir(), "report.json")
	fmt.Printf("Testing %s. Its log is %s\n", name, log.Name())
	ginkgo := exec.CommandContext(t.Context(), filepath.Join(folder, "ginkgo"),
		"--procs="+processes, "--timeout=12h", "--no-color", "--silence-skips", "--json-report="+report,
		"--label-filter=Conformance", "--focus="+cmp.Or(focus, "."), filepath.Join(folder, "e2e.test"), "--",
		"--provider=skeleton", "--kubeconfig="+kubeconfig, "--kubectl-path="+os.Getenv("KUBECTL"))
	ginkgo.Stdout, ginkgo.Stderr = log, log
	ended := ginkgo.Run() // it fails if any test does, which the report shows
	passed, err := readReport(report)
	if err != nil {
		t.Fatalf("The suite ended with %v, and left no results: %v. See %s", ended, err, log.Name())
	}
	return run{name: name, passed: passed}
}
