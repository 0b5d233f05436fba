package nodes

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/differential"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// grace is a dozen of the test's heartbeats.
const grace = 5 * time.Second

var watchful = setup{[]string{lifecycle, eviction}, []string{
	"--node-monitor-period=200ms", "--node-monitor-grace-period=" + grace.String(), "--node-startup-grace-period=" + grace.String(), "--node-eviction-rate=100",
}}

func testSilenceAgreesWithStock(t *testing.T, stock *cluster.Cluster) {
	t.Helper()
	clearNodes(t, env.Cluster, stock)
	watchful.startStock(t, stock)
	watchful.startReeve(t, &env, env.URL())
	differential.Scenario[state]{Alone: true, Histories: 1, History: silenceHistory, Observe: func(ctx context.Context, side differential.Side) (state, error) {
		facts, err := observeSettled(ctx, side)
		if err != nil {
			return nil, err
		}
		delete(facts, "Node/anchor")
		err = site(side).addEvents(ctx, facts)
		delete(facts, "events of Node/anchor") // Reeve announces no Node that is there when it starts
		return facts, err
	}}.Run(t, env.Cluster, stock)
}

// silenceHistory lets Nodes of each kind go silent, and then brings some back.
func silenceHistory(random *rand.Rand) [][]differential.Step {
	anchor := step(all(keepAlive("anchor"), addNode("anchor", "anchor", corev1.ConditionTrue)), "add a Node that stays alive")
	var die, revive []differential.Step
	for i, ready := range []corev1.ConditionStatus{corev1.ConditionTrue, corev1.ConditionTrue, corev1.ConditionFalse, ""} {
		node := fmt.Sprint("n", i)
		// Pods come before their Node, so that they are there whenever it expires.
		actions := []action{addPod("impatient-"+node, node, tolerating(new(int64(0)), corev1.TaintNodeUnreachable), tolerating(nil, corev1.TaintNodeNotReady))}
		if ready == corev1.ConditionTrue { // on the others, only Reeve marks pods
			actions = append(actions, addPod("ready-"+node, node), setReady("ready-"+node))
		}
		condition := corev1.NodeCondition{
			Type:   harness.Pick(random, corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure, corev1.NodeNetworkUnavailable),
			Status: harness.Pick(random, corev1.ConditionTrue, corev1.ConditionFalse),
		}
		actions = append(actions, addNode(node, node, ready, silent, func(n *corev1.Node) { n.Status.Conditions = append(n.Status.Conditions, condition) }))
		die = append(die, step(all(actions...), "add the silent Node %s with Ready=%s and %s=%s", node, ready, condition.Type, condition.Status))

		if back := harness.Pick(random, corev1.ConditionTrue, corev1.ConditionFalse); i == 0 || random.IntN(2) == 0 {
			heard := editNode(node, func(n *corev1.Node) { delete(n.Labels, silentLabel) })
			revive = append(revive, step(all(keepAlive(node), heard, post(node, corev1.NodeReady, back)), "%s comes back with Ready=%s", node, back))
		}
	}
	return [][]differential.Step{{anchor}, die, revive}
}
