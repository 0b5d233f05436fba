package daemon

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// startStock starts a real stock manager that holds its Lease and keeps no budget.
func startStock(t *testing.T) *cluster.Process {
	t.Helper()
	stock := harness.Try(env.StartStock(append([]string{"--controllers=ttl"}, quickLease...)...)).Must(t)
	t.Cleanup(func() {
		stock.Kill()
		harness.Try(env.Kubectl(context.WithoutCancel(t.Context()), "", "-n", "kube-system", "delete", "lease", "kube-controller-manager")).Must(t)
	})
	awaitLog(t, stock, "uccessfully acquired lease")
	return stock
}

func wantIdle(t *testing.T, mark cluster.AuditMark) {
	t.Helper()
	env.LetLeaderRun(t)
	if writes := env.WritesSince(t, mark, ""); len(writes) > 0 {
		t.Errorf("A controller that should wait wrote: %v", writes)
	}
}

func TestGuardFollowsMirrorPods(t *testing.T) {
	const kubeadm, letGo = "*,bootstrapsigner,tokencleaner", "*,bootstrapsigner,tokencleaner,-disruption-controller"
	stock := startStock(t)
	env.SetMirrorPod(t, "cp-1", kubeadm)
	env.SetMirrorPod(t, "cp-2", kubeadm)
	probe, mark := newProbe(t), env.Mark(t)
	daemon := env.Start(t, append([]string{"--controllers=disruption"}, quickLease...)...)
	daemon.AwaitState(t, controller, "waiting", "on node cp-1: set --controllers="+letGo+" in")
	awaitCode(t, daemon, "/readyz", 200)

	env.SetMirrorPod(t, "cp-1", letGo)
	daemon.AwaitState(t, controller, "waiting", "on node cp-2")
	env.RemoveMirrorPod(t, "cp-2")
	daemon.AwaitState(t, controller, "waiting", "is gone, but the Lease is still renewed")
	wantIdle(t, mark)

	env.SetMirrorPod(t, "cp-2", "-disruption,*")
	probe.await()

	// An upgrade undoes the edit.
	env.SetMirrorPod(t, "cp-1", kubeadm)
	daemon.AwaitState(t, controller, "waiting", "on node cp-1")
	mark = env.Mark(t)
	probe.flip()
	wantIdle(t, mark)

	env.RemoveMirrorPod(t, "cp-1")
	stock.Kill()
	probe.await()
}

func TestGuardWithOnlyALease(t *testing.T) {
	stock := startStock(t)
	const warning = "possible second writer"
	throughGroup := "--controllers=builtin,-" + strings.Join(cluster.Builtin[1:], ",-")
	for flag, warnings := range map[string]int{"--controllers=disruption": 1, throughGroup: 1, "--ignore-stock-manager": 0} {
		t.Run(fmt.Sprintf("%.24s", flag), func(t *testing.T) {
			daemon := env.Start(t, append([]string{flag}, quickLease...)...)
			newProbe(t).await()
			env.LetLeaderRun(t)
			if have := strings.Count(daemon.Log(), warning); have != warnings {
				t.Errorf("It warned %d times, not %d", have, warnings)
			}
		})
	}

	probe, mark := newProbe(t), env.Mark(t)
	daemon := env.Start(t, quickLease...)
	daemon.AwaitState(t, controller, "waiting", "--controllers='*,disruption-controller'")
	wantIdle(t, mark)
	stock.Kill()
	probe.await()
}

func TestGuardTakesNoNewsForNoProof(t *testing.T) {
	stock, proxy := startStock(t), env.StartProxy(t)
	probe, mark := newProbe(t), env.Mark(t)
	daemon := env.StartAt(t, proxy.URL(), quickLease...)
	daemon.AwaitState(t, controller, "waiting", "kube-controller-manager is running")

	defer proxy.Hold("leases")()
	harness.Eventually(t, func(context.Context) error {
		checks := slices.DeleteFunc(harness.Try(env.RequestsSince(mark)).Must(t), func(request cluster.Request) bool {
			return request.Verb != "get" || request.Name != "kube-controller-manager"
		})
		if len(checks) < 2 {
			return fmt.Errorf("the Lease has seemed to expire %d times", len(checks))
		}
		return nil
	})
	wantIdle(t, mark)
	stock.Kill()
	probe.await()
}
