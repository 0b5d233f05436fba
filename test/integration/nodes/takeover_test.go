package nodes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/differential"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func testTakeoverAndHandBack(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	everything := setup{[]string{lifecycle, eviction, ipam, podGC}, append(slices.Clone(watchful.flags), "--allocate-node-cidrs", "--cluster-cidr=10.200.0.0/16")}
	e := &harness.Env{Cluster: c, Program: env.Program}
	s := newSite(t, e)
	addDead := func(node string) action {
		return all(addPod(node+"-waiting", node), setReady(node+"-waiting"), addPod(node+"-evicted", node, impatient), addNode(node, node, corev1.ConditionTrue, silent))
	}
	clearNodes(t, c)
	s.do(t, keepAlive("healthy"), addPod("ready", "healthy"), setReady("ready"), addDead("dead"),
		addNode("healthy", "a", corev1.ConditionTrue, func(node *corev1.Node) { node.Spec.Unschedulable, node.Labels[corev1.LabelOSStable] = true, "linux" }),
		addPod("held", "", func(pod *corev1.Pod) { pod.Finalizers = []string{"test.reeve.dev/hold"} }), deletePod("held", metav1.DeleteOptions{}))
	stock := everything.startStock(t, c)
	harness.Must(t, c.InstallRoles(t.Context(), cluster.BuiltinServiceAccounts))
	s.await(t, "Pod/held", "Failed")
	awaitSettled(t, s)
	stock.Kill()

	// By the time that a further Node has expired, Reeve has had every reason to write.
	mark := e.Mark(t)
	daemon := everything.startReeve(t, e, e.URL())
	s.do(t, addDead("late"))
	before := awaitSettled(t, s)
	daemon.Stop(t)
	for _, write := range e.WritesSince(t, mark, "") {
		if !strings.Contains(write.Name, "late") {
			t.Errorf("Reeve wrote %s, named %s", write, write.Name)
		}
	}

	// Stock takes the NoExecute taints off, and puts them back.
	everything.startStock(t, c)
	harness.Eventually(t, func(ctx context.Context) error {
		now, err := s.snapshot(ctx)
		if err == nil && (now.versions()[s.node("late")] == before.versions()[s.node("late")] || now.versions()[s.node("dead")] == before.versions()[s.node("dead")]) {
			return errors.New("stock has yet to start")
		}
		return err
	})
	s.do(t, addPod("probe", "late", impatient))
	awaitSettled(t, s)
	s.do(t, deletePod("probe", *metav1.NewDeleteOptions(0)))
	after := awaitSettled(t, s)
	if diff := cmp.Diff(before.state(), after.state()); diff != "" {
		t.Errorf("The hand-back changed (-before +after):\n%s", diff)
	}
	for name, version := range after.versions() {
		if name != s.node("dead") && name != s.node("late") && version != before.versions()[name] {
			t.Errorf("Stock wrote to %s at the hand-back", name)
		}
	}
}

// awaitSettled also waits for the Nodes of other tests, which a takeover meets too.
func awaitSettled(t *testing.T, s site) snapshot {
	t.Helper()
	harness.Eventually(t, func(ctx context.Context) error {
		nodes, err := s.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, node := range nodes.Items {
			if node.Spec.PodCIDR == "" || slices.Contains(nodeFacts(&node), "Ready=False") {
				return fmt.Errorf("node %s is still %q", node.Name, nodeFacts(&node))
			}
			err = errors.Join(err, checkNodeSettled(&node))
		}
		_, siteErr := observeSettled(ctx, differential.Side(s))
		return errors.Join(err, siteErr)
	})
	return harness.Try(s.snapshot(t.Context())).Must(t)
}

func (s snapshot) versions() map[string]string {
	versions := map[string]string{}
	for _, node := range s.nodes {
		versions[node.Name] = node.ResourceVersion
	}
	for _, pod := range s.pods {
		versions[pod.Name] = pod.ResourceVersion
	}
	return versions
}
