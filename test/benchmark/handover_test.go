package benchmark

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const handovers = 5

// benchmarkHandover ends the leader, changes a pod at once, and waits until its
// budget shows that. The worst of several rounds must meet the target.
func benchmarkHandover(b *testing.B, c *cluster.Cluster, program string) {
	b.Helper()
	start := func(state string) *cluster.Reeve {
		daemon := harness.Try(c.StartReeve(b.Context(), program, c.URL())).Must(b)
		b.Cleanup(daemon.Kill)
		harness.Must(b, daemon.Await(b.Context(), "it is "+state, func(ctx context.Context) error {
			return daemon.CheckState(ctx, "disruption-controller", state, "")
		}))
		awaitIdle(b, daemon.Process)
		return daemon
	}
	leader := start("running")
	times := map[string][]time.Duration{}
	for round := range 2 * handovers {
		signal, app := []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}[round%2], appName(round*budgets/(2*handovers))
		successor := start("standby")
		signalled, written := endAndChange(b, c, leader, signal, app)
		harness.Must(b, successor.Await(b.Context(), "the successor logs that write", func(context.Context) error {
			if !strings.Contains(successor.Log(), fmt.Sprintf("key=%q", namespace+"/"+app)) {
				return fmt.Errorf("it has not written %s", app)
			}
			return nil
		}))
		if signal == syscall.SIGTERM {
			times["sigterm"] = append(times["sigterm"], written.Sub(signalled))
		} else {
			lease := harness.Try(c.Client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(b.Context(), cluster.ReeveUser, metav1.GetOptions{})).Must(b)
			times["sigkill"] = append(times["sigkill"], written.Sub(signalled))
			times["lease-won"] = append(times["lease-won"], written.Sub(lease.Spec.AcquireTime.Time))
		}
		harness.Must(b, objects.SetReady(b.Context(), c.Client, namespace, app+"-0", true))
		leader = successor
	}

	b.ReportMetric(0, "ns/op")
	for from, all := range times {
		b.ReportMetric(percentile(all, 50).Seconds(), from+"-median-s")
		b.ReportMetric(percentile(all, 100).Seconds(), from+"-worst-s")
	}
	for from, target := range map[string]time.Duration{"sigterm": 500 * time.Millisecond, "lease-won": time.Second} {
		if worst := percentile(times[from], 100); worst > target {
			b.Errorf("From %s to the first write took %s, and the target is %s", from, worst, target)
		}
	}
}

func endAndChange(b *testing.B, c *cluster.Cluster, leader *cluster.Reeve, signal syscall.Signal, app string) (signalled, written time.Time) {
	b.Helper()
	watcher := harness.Try(c.Client.PolicyV1().PodDisruptionBudgets(namespace).Watch(b.Context(), metav1.SingleObject(metav1.ObjectMeta{Name: app, ResourceVersion: "0"}))).Must(b)
	defer watcher.Stop()
	awaitHealthy := func(n int32) {
		awaitWatch(b, watcher, func(budget *policyv1.PodDisruptionBudget) bool { return budget.Status.CurrentHealthy == n })
	}
	awaitHealthy(podsPerBudget)
	signalled = time.Now()
	harness.Must(b, leader.Signal(signal))
	harness.Must(b, objects.SetReady(b.Context(), c.Client, namespace, app+"-0", false))
	awaitHealthy(podsPerBudget - 1)
	return signalled, time.Now()
}
