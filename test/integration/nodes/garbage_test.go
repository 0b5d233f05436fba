package nodes

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/differential"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func testGarbageAgreesWithStock(t *testing.T, stock *cluster.Cluster) {
	t.Helper()
	collector := setup{[]string{podGC}, []string{"--terminated-pod-gc-threshold=5"}}
	daemon := collector.startReeve(t, &env, env.URL())

	// Stock looks every 20 seconds, so it is started once there is something to see.
	stopStock := func() {}
	var restartStock action = func(_ context.Context, s site) error {
		if s.Cluster == stock {
			stopStock()
			stopStock = collector.startStock(t, stock).Kill
		}
		return nil
	}
	differential.Scenario[state]{
		Alone: true, Histories: 1, Patience: time.Minute, Observe: observeGarbage,
		History: func(random *rand.Rand) [][]differential.Step {
			return [][]differential.Step{append(garbageSteps(random), step(restartStock, "start stock"))}
		},
	}.Run(t, env.Cluster, stock)
	awaitMetrics(t, daemon, `pod_gc_collector_force_delete_pods_total{namespace="seed-`)
}

// garbageSteps keeps its Nodes and pods out of the way of the controllers that
// other tests run meanwhile. Pods' names follow their age, which has only whole seconds.
func garbageSteps(random *rand.Rand) []differential.Step {
	apart := func(node *corev1.Node) {
		node.Labels[excludeLabel], node.Spec.PodCIDRs = "", []string{"10.200.0.0/24"}
	}
	steps := []differential.Step{step(all(
		addNode("down", "a", corev1.ConditionFalse, apart),
		addNode("fenced", "a", corev1.ConditionFalse, apart, toggleTaint(corev1.TaintNodeOutOfService, corev1.TaintEffectNoExecute)),
	), "add the Nodes down and fenced")}

	add := func(node, status string, held, deleted bool) {
		name := fmt.Sprintf("p%02d", len(steps))
		actions := []action{addPod(name, node, tolerating(nil, ""), func(pod *corev1.Pod) {
			if held {
				pod.Finalizers = []string{"test.reeve.dev/hold"}
			}
		}), func(ctx context.Context, s site) error {
			_, err := s.Client.CoreV1().Pods(s.Namespace).Patch(ctx, name, types.MergePatchType, []byte(`{"status":`+status+`}`), metav1.PatchOptions{}, "status")
			return err
		}}
		if deleted {
			actions = append(actions, deletePod(name, metav1.DeleteOptions{}))
		}
		steps = append(steps, step(all(actions...), "add %s on %q with %s, held: %t, deleted: %t", name, node, status, held, deleted))
	}
	const running, succeeded, failed, evicted = `{"phase":"Running"}`, `{"phase":"Succeeded"}`, `{"phase":"Failed"}`, `{"phase":"Failed","reason":"Evicted"}`
	// Orphans come first. As the oldest they displace no finished pod when they fail, which would take stock another period.
	for _, node := range []string{"missing", "fenced", "", "down"} {
		for _, traits := range random.Perm(4) {
			add(node, running, traits&1 != 0, traits&2 != 0)
		}
	}
	for range 12 {
		add(harness.Pick(random, "down", "fenced", ""), harness.Pick(random, succeeded, succeeded, failed, failed, evicted), random.IntN(4) == 0, false)
	}
	add("down", evicted, false, false)
	return steps
}

func observeGarbage(ctx context.Context, side differential.Side) (state, error) {
	// This is polled for most of a minute, so the cheap question comes first.
	orphans, err := side.Client.CoreV1().Pods(side.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + site(side).node("missing")})
	if err != nil {
		return nil, err
	}
	for _, pod := range orphans.Items {
		if facts := podFacts(&pod); !slices.Contains(facts, "Failed") || !slices.Contains(facts, "grace 0") {
			return nil, fmt.Errorf("the orphan %s is still %q", pod.Name, facts)
		}
	}
	now, err := site(side).snapshot(ctx)
	now.nodes = nil
	return now.state(), err
}
