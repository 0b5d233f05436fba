package benchmark

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	apps, podsPerApp, simulatedNodes = 1000, 10, 100
	rolledApps, readinessChanges     = 50, 200
)

// figures are one manager's results. Less is better in each.
type figures map[string]float64

// BenchmarkBuiltin runs all the controllers that both managers have.
func BenchmarkBuiltin(b *testing.B) {
	c := harness.StartCluster(b)
	harness.Must(b, c.InstallRoles(b.Context(), cluster.BuiltinSingleIdentity))
	program := harness.Try(cluster.BuildReeve(b.Context(), c.Dir)).Must(b)
	flags := slices.Concat(cluster.PodRanges, []string{
		"--controllers=" + strings.Join(cluster.Builtin, ","), "--kube-api-qps=1000", "--kube-api-burst=1000", "--leader-elect=false",
		"--node-monitor-grace-period=10m", // the simulated nodes share two cores with everything else
	})
	startStock := func() *cluster.Process { return harness.Try(c.StartStock(flags...)).Must(b) }
	startReeve := func() *cluster.Process {
		return harness.Try(c.StartReeve(b.Context(), program, c.URL(), append(flags, "--secure-port=0")...)).Must(b).Process
	}

	names := make([]string, simulatedNodes)
	for i := range names {
		names[i] = fmt.Sprint("node-", i)
	}
	harness.Must(b, c.SimulateNodes(b.Context(), names...))
	builder := startReeve()
	forEachApp(b, apps, func(ctx context.Context, name string) error { return createRealisticApp(ctx, c, name) })
	awaitRolledOut(b, c, "", apps)
	awaitIdle(b, builder)
	builder.Kill()

	stock, reeve := measureBuiltin(b, c, "stock", startStock), measureBuiltin(b, c, "reeve", startReeve)
	b.ReportMetric(0, "ns/op")
	for name := range stock {
		b.ReportMetric(stock[name], "stock-"+name)
		b.ReportMetric(reeve[name], "reeve-"+name)
		target := 1.0
		if name == "MiB" {
			target = 0.5
		}
		if reeve[name] > target*stock[name] {
			b.Errorf("%s: Reeve's %.1f is more than %.1f times stock's %.1f", name, reeve[name], target, stock[name])
		}
	}
	b.Logf("stock %v\nreeve %v", stock, reeve)
}

func appName(i int) string { return fmt.Sprint("app-", i) }

func forEachApp(b *testing.B, n int, do func(ctx context.Context, name string) error) {
	b.Helper()
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(8)
	for i := range n {
		group.Go(func() error { return do(ctx, appName(i)) })
	}
	harness.Must(b, group.Wait())
}

func createRealisticApp(ctx context.Context, c *cluster.Cluster, name string) error {
	deployment := objects.Deployment(namespace, name, podsPerApp)
	deployment.Spec.Template.Spec = objects.RealisticPodSpec()
	if _, err := c.Client.AppsV1().Deployments(namespace).Create(ctx, deployment, metav1.CreateOptions{}); err != nil {
		return err
	}
	_, err := c.Client.CoreV1().Services(namespace).Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.ServiceSpec{Selector: deployment.Spec.Selector.MatchLabels, Ports: []corev1.ServicePort{{Port: 80}}},
	}, metav1.CreateOptions{})
	return err
}

func measureBuiltin(b *testing.B, c *cluster.Cluster, who string, start func() *cluster.Process) figures {
	b.Helper()
	f := figures{}
	timed := func(name string, do func()) {
		began := time.Now()
		do()
		f[name] = time.Since(began).Seconds()
	}
	var manager *cluster.Process
	timed("start-s", func() {
		manager = start()
		flipReadiness(b, c, appName(apps-1))
	})
	defer manager.Kill()
	awaitIdle(b, manager)
	f["MiB"] = residentMiB(b, manager)

	var latencies []time.Duration
	for i := range readinessChanges / 2 {
		latencies = append(latencies, flipReadiness(b, c, appName(i))...)
	}
	f["slice-median-ms"] = percentile(latencies, 50).Seconds() * 1000

	before := cpuTime(b, manager)
	timed("rollout-s", func() {
		patch := fmt.Appendf(nil, `{"metadata":{"labels":{"rolled":%[1]q}},"spec":{"template":{"metadata":{"annotations":{"rolled":%[1]q}}}}}`, who)
		forEachApp(b, rolledApps, func(ctx context.Context, name string) error {
			_, err := c.Client.AppsV1().Deployments(namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
			return err
		})
		awaitRolledOut(b, c, "rolled="+who, rolledApps)
	})
	awaitIdle(b, manager)
	f["rollout-cpu-s"] = (cpuTime(b, manager) - before).Seconds()
	return f
}

// awaitWatch reads events until done accepts one.
func awaitWatch[T metav1.Object](b *testing.B, watcher watch.Interface, done func(T) bool) {
	b.Helper()
	for timeout := time.After(20 * time.Minute); ; {
		select {
		case event := <-watcher.ResultChan():
			obj, ok := event.Object.(T)
			if !ok {
				b.Fatalf("The watch failed: %v", event.Object)
			}
			if done(obj) {
				return
			}
		case <-timeout:
			b.Fatal("The awaited change never came")
		}
	}
}

func awaitRolledOut(b *testing.B, c *cluster.Cluster, selector string, n int) {
	b.Helper()
	watcher := harness.Try(c.Client.AppsV1().Deployments(namespace).Watch(b.Context(), metav1.ListOptions{LabelSelector: selector})).Must(b)
	defer watcher.Stop()
	done := map[string]bool{}
	awaitWatch(b, watcher, func(d *appsv1.Deployment) bool {
		if s := d.Status; s.ObservedGeneration == d.Generation && s.Replicas == podsPerApp && s.UpdatedReplicas == podsPerApp && s.AvailableReplicas == podsPerApp {
			done[d.Name] = true
		}
		return len(done) == n
	})
}

// flipReadiness takes a pod out of its Service and puts it back, and times each until the slice shows it.
func flipReadiness(b *testing.B, c *cluster.Cluster, app string) (latencies []time.Duration) {
	b.Helper()
	watcher := harness.Try(c.Client.DiscoveryV1().EndpointSlices(namespace).Watch(b.Context(), metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + app})).Must(b)
	defer watcher.Stop()
	var pod string
	awaitWatch(b, watcher, func(slice *discoveryv1.EndpointSlice) bool {
		pod = slice.Endpoints[0].TargetRef.Name
		return true
	})
	for _, ready := range []bool{false, true} {
		began := time.Now()
		harness.Must(b, objects.SetReady(b.Context(), c.Client, namespace, pod, ready))
		awaitWatch(b, watcher, func(slice *discoveryv1.EndpointSlice) bool {
			return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return e.TargetRef.Name == pod && *e.Conditions.Ready == ready })
		})
		latencies = append(latencies, time.Since(began))
	}
	return latencies
}
