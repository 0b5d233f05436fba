package nodes

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func testStaleCaches(t *testing.T) {
	t.Helper()
	s, proxy := newSite(t, &env), env.StartProxy(t)
	wire := harness.Try(proxy.StartLink(t.Context())).Must(t)
	alive, stopKubelets := context.WithCancel(t.Context())
	defer stopKubelets()
	clearNodes(t, env.Cluster)
	harness.Must(t, keepAlive("healthy")(alive, s))
	s.do(t, addNode("healthy", "a", corev1.ConditionTrue), addPod("replaced", "healthy"))
	mark := env.Mark(t)
	daemon := watchful.startReeve(t, &env, wire.URL())
	wantNeverMarked := func() {
		t.Helper()
		if requested(t, mark, "patch", "nodes/status", s.node("healthy")) > 0 {
			t.Fatal("The healthy Node was marked as silent")
		}
	}

	t.Log("A delayed watch of Leases fails only the Node that is dead")
	showLeases := proxy.Hold("leases")
	defer showLeases()
	s.do(t, addPod("ready", "dead"), setReady("ready"), addNode("dead", "b", corev1.ConditionFalse))
	s.await(t, "Node/dead", "Ready=Unknown", "unreachable:NoExecute")
	s.await(t, "Pod/ready", "Ready=False") // stock misses this on a Node that was not ready before
	harness.Eventually(t, func(context.Context) error {
		return atLeast(1, requested(t, mark, "list", "leases", s.node("healthy")))
	})
	wantNeverMarked()

	t.Log("The pods of a Node that is back are left alone, though the caches show it as dead")
	showNodes, back := proxy.Hold("nodes"), env.Mark(t)
	defer showNodes()
	harness.Must(t, keepAlive("dead")(alive, s))
	s.do(t, post("dead", corev1.NodeReady, corev1.ConditionTrue), editNode("dead", func(node *corev1.Node) { node.Spec.Taints = nil }),
		setReady("ready"), addPod("impatient", "dead", impatient))
	for _, controller := range watchful.controllers {
		harness.Eventually(t, func(context.Context) error {
			return atLeast(1, requestedBy(t, controller, back, "get", "nodes", s.node("dead")))
		})
	}
	showNodes()
	showLeases()

	t.Log("A pod that has taken the name of an evicted one stays")
	showPods := proxy.Hold("pods")
	defer showPods()
	s.do(t, deletePod("replaced", *metav1.NewDeleteOptions(0)), addPod("replaced", "dead"), editNode("healthy", toggleTaint("red", corev1.TaintEffectNoExecute)))
	harness.Eventually(t, func(context.Context) error { return atLeast(2, requested(t, back, "patch", "pods/status", "replaced")) })
	showPods()
	s.want(t, "Pod/replaced", "not terminating", "not DisruptionTarget=True")
	s.want(t, "Pod/impatient", "not terminating")
	s.want(t, "Pod/ready", "Ready=True")

	t.Log("An outage that outlasts the grace period fails no Node whose kubelet returns after it")
	wire.Set(cluster.Weather{Cut: true})
	stopKubelets()
	daemon.AwaitState(t, lifecycle, "failing", "cannot watch")
	<-time.After(grace) // the outage's length
	wire.Set(cluster.Weather{})
	daemon.AwaitState(t, lifecycle, "running", "")
	s.do(t, keepAlive("healthy"), keepAlive("dead"), editNode("healthy", func(node *corev1.Node) { node.Spec.Unschedulable = true }))
	s.await(t, "Node/healthy", "unschedulable:NoSchedule")
	wantNeverMarked()
}

func requested(t *testing.T, mark cluster.AuditMark, verb, resource, name string) int {
	t.Helper()
	return requestedBy(t, "", mark, verb, resource, name)
}

func requestedBy(t *testing.T, controller string, mark cluster.AuditMark, verb, resource, name string) int {
	t.Helper()
	return len(slices.DeleteFunc(harness.Try(env.RequestsSince(mark)).Must(t), func(r cluster.Request) bool {
		return r.Verb != verb || r.Resource != resource || r.Name != name || !strings.HasSuffix(r.UserAgent, controller)
	}))
}

func atLeast(want, have int) error {
	if have < want {
		return fmt.Errorf("want %d such requests, have %d", want, have)
	}
	return nil
}
