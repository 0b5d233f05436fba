package nodes

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/differential"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// testConditions has what follows from conditions that kubelets post. No Node needs heartbeats here.
func testConditions(t *testing.T, stock *cluster.Cluster) {
	t.Helper()
	patient := setup{[]string{lifecycle, eviction}, []string{
		"--node-monitor-period=200ms", "--node-monitor-grace-period=1h", "--node-startup-grace-period=1h", "--node-eviction-rate=100",
	}}
	clearNodes(t, env.Cluster, stock)
	patient.startStock(t, stock)
	daemon := patient.startReeve(t, &env, env.URL())
	shadow := env.StartShadow(t, stock, patient.controllers, patient.flags...)
	t.Cleanup(func() { shadow.WantAgreement(t) })

	t.Run("BlackoutAgreesWithStock", func(t *testing.T) {
		differential.Scenario[state]{Alone: true, Histories: 1, History: blackoutHistory, Observe: observeBlackout}.Run(t, env.Cluster, stock)
	})
	t.Run("AgreeWithStock", func(t *testing.T) {
		t.Parallel()
		differential.Scenario[state]{History: conditionHistory, Observe: observeSettled}.Run(t, env.Cluster, stock)
	})
	t.Run("UnhealthyZone", func(t *testing.T) { t.Parallel(); testUnhealthyZone(t, daemon) })
	t.Run("RefusedPod", func(t *testing.T) { t.Parallel(); testRefusedPod(t, daemon) })
}

// blackoutHistory ends with no Node. The last ready one is deleted: if it
// failed instead, stock might taint it in the moment in which it stops.
func blackoutHistory(random *rand.Rand) [][]differential.Step {
	status := harness.Pick(random, corev1.ConditionFalse, corev1.ConditionUnknown)
	return [][]differential.Step{
		{step(addNode("last", "a", corev1.ConditionTrue), "add a ready Node")},
		{step(all(addNode("a", "a", status), addNode("b", "b", corev1.ConditionUnknown)), "add two unready Nodes")},
		{step(deleteNode("last"), "delete the ready Node")},
		{step(addNode("last", "b", corev1.ConditionTrue), "add it again")},
		{step(all(deleteNode("a"), deleteNode("b"), deleteNode("last")), "delete all")},
	}
}

func observeBlackout(ctx context.Context, side differential.Side) (state, error) {
	now, err := site(side).snapshot(ctx)
	if err != nil || now.state()["Node/last"] != nil {
		return observeSettled(ctx, side)
	}
	for _, node := range now.nodes {
		if slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoExecute }) {
			return nil, fmt.Errorf("node %s is still %q", node.Name, nodeFacts(&node))
		}
	}
	return now.state(), nil
}

// conditionHistory changes each Node once in a round. Two unready Nodes make no
// zone unhealthy, in which it would be chance who was tainted before the stop.
func conditionHistory(random *rand.Rand) [][]differential.Step {
	nodes := []string{"a", "b"}
	ready := map[string]corev1.ConditionStatus{}
	rounds := [][]differential.Step{{step(addNode("anchor", "a", corev1.ConditionTrue), "add a Node that stays ready")}}
	for _, node := range nodes {
		ready[node] = corev1.ConditionTrue
		rounds[0] = append(rounds[0], step(addNode(node, node, ready[node]), "add %s", node), drawPod(random, "pod-"+node, node))
	}
	for i := range 7 {
		var round []differential.Step
		for _, node := range nodes {
			round = append(round, drawChange(random, node, fmt.Sprintf("%s%d", node, i), ready))
		}
		rounds = append(rounds, round)
	}
	return rounds
}

func drawChange(random *rand.Rand, node, id string, ready map[string]corev1.ConditionStatus) differential.Step {
	status := harness.Pick(random, corev1.ConditionTrue, corev1.ConditionFalse, corev1.ConditionUnknown)
	switch kind := random.IntN(12); {
	case kind < 4:
		ready[node] = status
		return step(post(node, corev1.NodeReady, status), "%s posts Ready=%s", node, status)
	case kind < 5:
		condition := harness.Pick(random, corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure, corev1.NodeNetworkUnavailable)
		return step(all(post(node, condition, corev1.ConditionTrue), post(node, corev1.NodeDiskPressure, status)), "%s posts %s, and DiskPressure=%s", node, condition, status)
	case kind < 6:
		label := harness.Pick(random, corev1.LabelOSStable, corev1.LabelArchStable)
		return step(editNode(node, func(n *corev1.Node) { n.Spec.Unschedulable, n.Labels[label] = !n.Spec.Unschedulable, id }), "toggle the cordon of %s, and set %s", node, label)
	case kind < 8:
		key, effect := harness.Pick(random, "red", "blue"), harness.Pick(random, corev1.TaintEffectNoExecute, corev1.TaintEffectNoExecute, corev1.TaintEffectNoSchedule)
		return step(editNode(node, toggleTaint(key, effect)), "toggle %s:%s on %s", key, effect, node)
	case kind < 10 && ready[node] != corev1.ConditionTrue:
		name := "arrival-" + id
		return step(all(addPod(name, "", tolerating(nil, "")), setReady(name), bind(name, node)), "bind the ready pod %s to %s", name, node)
	default:
		return drawPod(random, "pod-"+id, node)
	}
}

func drawPod(random *rand.Rand, name, node string) differential.Step {
	keys := append(harness.Pick(random, nil, []string{"red"}, []string{"blue"}, []string{""}), corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	seconds := harness.Pick[int64](random, -1, 1, 3600, 0)
	limit := &seconds
	if seconds == 0 {
		limit = nil
	}
	return step(addPod(name, node, tolerating(limit, keys...)), "add %s on %s, which tolerates %q for %d seconds (0 is for ever)", name, node, keys, seconds)
}

func bind(pod, node string) action {
	return func(ctx context.Context, s site) error {
		return s.Client.CoreV1().Pods(s.Namespace).Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod}, Target: corev1.ObjectReference{Kind: "Node", Name: s.node(node)},
		}, metav1.CreateOptions{})
	}
}

func testUnhealthyZone(t *testing.T, daemon *harness.Daemon) {
	t.Helper()
	s := newSite(t, &env)
	s.do(t, addNode("ready", "a", corev1.ConditionTrue), addNode("first", "a", corev1.ConditionFalse), addNode("second", "a", corev1.ConditionFalse))
	s.await(t, "Node/first", "not-ready:NoExecute")
	s.await(t, "Node/second", "not-ready:NoExecute")

	s.do(t, addNode("third", "a", corev1.ConditionFalse), addNode("elsewhere", "b", corev1.ConditionFalse))
	s.await(t, "Node/elsewhere", "not-ready:NoExecute")
	zone := fmt.Sprintf("{zone=\"%s:\x00:a\"}", s.Namespace)
	awaitMetrics(t, daemon, "node_collector_zone_size"+zone+" 4", "node_collector_unhealthy_nodes_in_zone"+zone+" 3",
		"node_collector_zone_health"+zone+" 25", "node_collector_evictions_total"+zone+" 2")
	s.want(t, "Node/third", "not not-ready:NoExecute")
	s.want(t, "Node/first", "not-ready:NoExecute")

	s.do(t, post("first", corev1.NodeReady, corev1.ConditionTrue))
	s.await(t, "Node/third", "not-ready:NoExecute")
}

func testRefusedPod(t *testing.T, daemon *harness.Daemon) {
	t.Helper()
	s, other := newSite(t, &env), newSite(t, &env)
	s.do(t, addNode("a", "a", corev1.ConditionTrue), addPod("refused", "a"))
	other.do(t, addPod("neighbour", "", func(pod *corev1.Pod) { pod.Spec.NodeName = s.node("a") }))
	relent := harness.Space{Env: &env, T: t, Name: s.Namespace}.Refuse("pods/status", "not today", func() {
		_, _ = env.Client.CoreV1().Pods(s.Namespace).Patch(t.Context(), "refused", types.MergePatchType, []byte("{}"), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}, "status")
	})

	s.do(t, editNode("a", toggleTaint("red", corev1.TaintEffectNoExecute)))
	other.await(t, "Pod/neighbour", "terminating")
	daemon.AwaitState(t, eviction, "failing", "not today")
	s.want(t, "Pod/refused", "not terminating")
	relent()
	s.await(t, "Pod/refused", "terminating", "DisruptionTarget=True")
	awaitMetrics(t, daemon, "taint_eviction_controller_pod_deletions_total ")
}
