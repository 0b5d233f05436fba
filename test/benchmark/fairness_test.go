package benchmark

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// BenchmarkFairness has one namespace ask for 10,000 pods at once, and another for one pod now and then.
func BenchmarkFairness(b *testing.B) {
	r := newRig(b)
	b.Run("FewLarge", func(b *testing.B) { r.measureFairness(b, 20) })    // they fill the connection
	b.Run("ManySmall", func(b *testing.B) { r.measureFairness(b, 2500) }) // they fill the queues
}

func (r rig) measureFairness(b *testing.B, stormDeployments int32) {
	b.Helper()
	const stormPods, probes = 10000, 20
	slowest := figure{"a new Deployment's pod in another namespace, slowest", "ms", 1}
	put := serverStore(r.Client)
	compare(b, []figure{slowest}, func(who contender) run {
		defer r.dropLeases(b)
		storm, quiet := r.Namespace(b), r.Namespace(b)
		manager := r.startWhole(b, who)
		r.awaitGarbageCollector(b)
		watcher := harness.Try(r.Client.CoreV1().Pods(quiet).Watch(b.Context(), fromNow)).Must(b)
		defer watcher.Stop()
		probe := func(name string) float64 {
			began := time.Now()
			harness.Must(b, put(b.Context(), objects.Deployment(quiet, name, 1)))
			awaitWatch(b, watcher, func(pod *corev1.Pod) bool { return pod.Labels["owner"] == name })
			return milliseconds(time.Since(began))
		}
		probe("before")

		inParallel(b, int(stormDeployments), func(ctx context.Context, i int) error {
			return put(ctx, objects.Deployment(storm, appName(i), stormPods/stormDeployments))
		})
		result, pace := run{}, time.NewTicker(250*time.Millisecond)
		defer pace.Stop()
		for i := range probes {
			<-pace.C
			result[slowest] = max(result[slowest], probe(fmt.Sprint("probe-", i)))
		}
		if who == reeve && result[slowest] >= 1000 {
			b.Errorf("The other namespace waited for %.0f ms", result[slowest])
		}

		manager.Kill()
		made := harness.Try(r.Client.CoreV1().Pods(storm).List(b.Context(), metav1.ListOptions{})).Must(b)
		if who == reeve && len(made.Items) >= stormPods { // stock's probes can wait behind all of it
			b.Error("The storm ended before the probes did")
		}
		all := metav1.ListOptions{}
		harness.Must(b, r.Client.AppsV1().Deployments(storm).DeleteCollection(b.Context(), metav1.DeleteOptions{}, all))
		harness.Must(b, r.Client.AppsV1().ReplicaSets(storm).DeleteCollection(b.Context(), metav1.DeleteOptions{}, all))
		harness.Must(b, r.Client.CoreV1().Pods(storm).DeleteCollection(b.Context(), metav1.DeleteOptions{}, all))
		return result
	})
}
