// Package benchmark measures Reeve and a peer, such as the real stock manager, in
// turn, on one cluster, from outside their processes. It needs Linux.
package benchmark

import (
	"context"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	budgets       = 1000
	podsPerBudget = 10
	changes       = 1000
	namespace     = metav1.NamespaceDefault
)

// equalTerms are the flags that both managers get.
var equalTerms = []string{"--controllers=disruption", "--kube-api-qps=1000", "--kube-api-burst=1000", "--leader-elect=false"}

// BenchmarkBudgets shares one cluster of 10,000 pods under 1,000 budgets.
func BenchmarkBudgets(b *testing.B) {
	c := harness.StartCluster(b)
	harness.Must(b, c.InstallRoles(b.Context(), cluster.SingleIdentity))
	program := harness.Try(cluster.BuildReeve(b.Context(), c.Dir)).Must(b)
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(8)
	for i := range budgets {
		group.Go(func() error { return createApp(ctx, c, fmt.Sprint("app-", i)) })
	}
	harness.Must(b, group.Wait())

	b.Run("PodEvent", func(b *testing.B) { benchmarkPodEvent(b, c, program) })
	b.Run("Handover", func(b *testing.B) { benchmarkHandover(b, c, program) })
}

func benchmarkPodEvent(b *testing.B, c *cluster.Cluster, program string) {
	b.Helper()
	stockCPU, stockMemory := measure(b, c, harness.Try(c.StartStock(equalTerms...)).Must(b))
	reeveCPU, reeveMemory := measure(b, c, harness.Try(c.StartReeve(b.Context(), program, c.URL(), append(equalTerms, "--secure-port=0")...)).Must(b).Process)

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(stockCPU.Seconds()*1000, "stock-cpu-ms/event")
	b.ReportMetric(reeveCPU.Seconds()*1000, "reeve-cpu-ms/event")
	b.ReportMetric(stockCPU.Seconds()/reeveCPU.Seconds(), "stock/reeve-cpu")
	b.ReportMetric(stockMemory, "stock-MiB")
	b.ReportMetric(reeveMemory, "reeve-MiB")
	if reeveCPU > stockCPU/10 {
		b.Errorf("A pod event costs %s, which is more than a tenth of stock's %s", reeveCPU, stockCPU)
	}
}

// createApp makes a Deployment, its ReplicaSet, its ready pods and their budget.
func createApp(ctx context.Context, c *cluster.Cluster, name string) error {
	deployment, err := c.Client.AppsV1().Deployments(namespace).Create(ctx, objects.Deployment(namespace, name, podsPerBudget), metav1.CreateOptions{})
	if err != nil {
		return err
	}
	set := objects.ReplicaSet(namespace, name, podsPerBudget, objects.ControllerRef("apps/v1", "Deployment", deployment))
	if set, err = c.Client.AppsV1().ReplicaSets(namespace).Create(ctx, set, metav1.CreateOptions{}); err != nil {
		return err
	}
	for i := range podsPerBudget {
		pod := objects.Pod(namespace, fmt.Sprint(name, "-", i), objects.Labels{"app": name, "team": "shared"}, objects.ControllerRef("apps/v1", "ReplicaSet", set))
		if err := objects.CreateReady(ctx, c.Client, pod); err != nil {
			return err
		}
	}
	_, err = c.Client.PolicyV1().PodDisruptionBudgets(namespace).Create(ctx, objects.MaxUnavailable(namespace, name, objects.Labels{"app": name}, "2"), metav1.CreateOptions{})
	return err
}

// measure returns the manager's CPU time for each change of a pod's readiness,
// and its resident memory afterwards. Each change is awaited before the next is
// made, so that no manager can fold several into one sync.
func measure(b *testing.B, c *cluster.Cluster, manager *cluster.Process) (cpu time.Duration, memoryMiB float64) {
	b.Helper()
	defer manager.Kill()
	client := c.Client.PolicyV1().PodDisruptionBudgets(namespace)
	version := harness.Try(client.List(b.Context(), metav1.ListOptions{Limit: 1})).Must(b).ResourceVersion
	watcher := harness.Try(watchtools.NewRetryWatcherWithContext(b.Context(), version, &cache.ListWatch{WatchFuncWithContext: client.Watch})).Must(b)
	defer watcher.Stop()
	flipTwice := func(app string) {
		for _, healthy := range []int32{podsPerBudget - 1, podsPerBudget} {
			harness.Must(b, objects.SetReady(b.Context(), c.Client, namespace, app+"-0", healthy == podsPerBudget))
			awaitWatch(b, watcher, func(budget *policyv1.PodDisruptionBudget) bool {
				return budget.Name == app && budget.Status.CurrentHealthy == healthy
			})
		}
	}

	flipTwice("app-0")
	awaitIdle(b, manager)
	before := cpuTime(b, manager)
	for i := range changes / 2 {
		flipTwice(fmt.Sprint("app-", i))
	}
	awaitIdle(b, manager)
	return (cpuTime(b, manager) - before) / changes, residentMiB(b, manager)
}
