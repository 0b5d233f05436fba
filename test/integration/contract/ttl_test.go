package contract

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/contract"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const (
	ttlController = "ttl-controller"
	ttlPath       = `{.metadata.annotations.node\.alpha\.kubernetes\.io/ttl}`
)

func setTTL(value string) string {
	return fmt.Sprintf("metadata: {annotations: {%s: %s}}", corev1.ObjectTTLAnnotationKey, value)
}

func init() {
	scenarios = append(scenarios, contract.Scenario{
		Controller: ttlController,
		Kinds:      []string{"Node"},
		Steps: []contract.Step{{
			Do:   func(s contract.Space) { s.AddNode("$NS-a") },
			Want: contract.Want{"Node " + ttlPath: "0"},
		}, {
			Do:   func(s contract.Space) { s.Patch("Node/$NS-a", setTTL("'300'")); s.AddNode("$NS-b") },
			Want: contract.Want{"Node " + ttlPath: "0 0"},
		}, {
			Do:   func(s contract.Space) { s.Patch("Node/$NS-b", setTTL("null")); s.AddNode("$NS-c") },
			Want: contract.Want{"Node " + ttlPath: "0 0 0"},
		}},
		Invariants: map[string]contract.Invariant{
			"a Node of a small cluster is given the TTL 0": contract.OnWrite(func(_ contract.State, old, node *corev1.Node) error {
				if old == nil || node == nil || old.Annotations[corev1.ObjectTTLAnnotationKey] != "" {
					return nil
				}
				if value := node.Annotations[corev1.ObjectTTLAnnotationKey]; value != "" && value != "0" {
					return fmt.Errorf("it has %s", value)
				}
				return nil
			}),
		},
	})
}

// TestTTLSteps has a cluster of its own, since the TTL depends on how many Nodes there are.
func TestTTLSteps(t *testing.T) {
	t.Parallel()
	e := &harness.Env{Cluster: harness.StartCluster(t), Program: env.Program}
	harness.Must(t, e.InstallRoles(t.Context(), cluster.BuiltinServiceAccounts))
	s, size := e.NewSpace(t), 0
	onlyTTL := []string{"--controllers=ttl", "--leader-elect=false", "--kube-api-qps=200"}
	resize := func(to int) {
		for ; size < to; size++ {
			s.Create(fmt.Sprint("Node/node-", size), "spec: {}")
		}
		for ; size > to; size-- {
			s.Delete(fmt.Sprint("Node/node-", size-1))
		}
	}
	awaitTTL := func(want string) {
		t.Helper()
		harness.Eventually(t, func(ctx context.Context) error {
			have, err := s.ReadAll(ctx, "Node", ttlPath)
			if err == nil && (len(have) != size || slices.ContainsFunc(have, func(value string) bool { return value != want })) {
				err = fmt.Errorf("want %s on %d Nodes, have %q", want, size, have)
			}
			return err
		})
	}

	t.Log("Stock steps up, and the cluster shrinks to a size that two steps suit.")
	resize(101)
	stock := harness.Try(e.StartStock(onlyTTL...)).Must(t)
	awaitTTL("15")
	stock.Kill()
	resize(90)

	t.Log("Reeve keeps that step, gives it to a new Node, and repairs an edit.")
	mark := e.Mark(t)
	daemon := e.Start(t, append(onlyTTL, "--use-service-account-credentials")...)
	daemon.AwaitState(t, ttlController, "running", "")
	resize(91)
	s.Patch("Node/node-0", setTTL("never"))
	awaitTTL("15")
	harness.Eventually(t, func(ctx context.Context) error {
		// Each Node has then been synced, and the two that were written have been synced again.
		_, metrics, err := daemon.Get(ctx, "/metrics")
		_, rest, _ := strings.Cut(metrics, `workqueue_work_duration_seconds_count{name="ttlcontroller"} `)
		syncs := 0
		if _, scanErr := fmt.Sscan(rest, &syncs); err == nil && (scanErr != nil || syncs < size+2) {
			err = fmt.Errorf("the queue ttlcontroller has had %d syncs", syncs)
		}
		return err
	})
	for _, write := range e.WritesSince(t, mark, "") {
		if write.User != "system:serviceaccount:kube-system:ttl-controller" || write.Name != "node-0" && write.Name != "node-90" {
			t.Errorf("Reeve wrote %s", write)
		}
	}

	t.Log("Reeve steps down, and up.")
	resize(89)
	awaitTTL("0")
	resize(101)
	awaitTTL("15")
	daemon.Stop(t)

	t.Log("Stock takes over, and changes no Node that Reeve wrote.")
	versions := func() []string {
		return harness.Try(s.ReadAll(t.Context(), "Node", "{.metadata.name}@{.metadata.resourceVersion}")).Must(t)
	}
	before := versions()
	stock = harness.Try(e.StartStock(onlyTTL...)).Must(t)
	resize(102)
	awaitTTL("15")
	stock.Kill()
	resize(101)
	if after := versions(); !slices.Equal(before, after) {
		t.Errorf("The Nodes were %q, and are %q", before, after)
	}
	harness.Must(t, e.Client.CoreV1().Nodes().DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))

	t.Log("After an upgrade, stock has let go of every controller but this one.")
	e.SetMirrorPod(t, "cp-1", strings.Replace(e.StockForTheRest(t), ",-"+ttlController, "", 1))
	daemon = e.Start(t, "--controllers=builtin", "--use-service-account-credentials")
	daemon.AwaitState(t, ttlController, "waiting", ",-ttl-controller in that static pod's manifest")
	daemon.AwaitState(t, "replicaset-controller", "running", "")
	awaitReadiness := func(want int) {
		t.Helper()
		harness.Eventually(t, func(ctx context.Context) error {
			code, body, err := daemon.Get(ctx, "/readyz")
			if err == nil && code != want {
				err = fmt.Errorf("/readyz gives %d: %s", code, body)
			}
			return err
		})
	}
	awaitReadiness(http.StatusInternalServerError)
	e.SetMirrorPod(t, "cp-1", e.StockForTheRest(t))
	daemon.AwaitState(t, ttlController, "running", "")
	awaitReadiness(http.StatusOK)
}
