package benchmark

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const quotaChanges = 40

// benchmarkQuota compares the managers in the namespace of 10,000 pods, and Reeve there with Reeve in one of 10.
func (r rig) benchmarkQuota(b *testing.B) {
	var (
		cpu    = figure{"CPU for a pod that comes and goes", "ms", 1.0 / 10}
		median = figure{"deletion to quota, median", "ms", 1}
		growth = figure{"CPU for a pod that comes and goes", "ms", 1.25}
	)
	addPod := func(namespace string) string {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "counted-"}, Spec: objects.RealisticPodSpec()}
		return harness.Try(r.Client.CoreV1().Pods(namespace).Create(b.Context(), pod, metav1.CreateOptions{})).Must(b).Name
	}
	small := r.Namespace(b)
	for range podsPerApp {
		addPod(small)
	}
	defer func() {
		harness.Must(b, r.Client.CoreV1().Pods(small).DeleteCollection(b.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	}()
	measure := func(who contender, namespace string, pods int64) run {
		quotas := r.Client.CoreV1().ResourceQuotas(namespace)
		limit, plenty := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "limit"}}, resource.MustParse("1Pi")
		limit.Spec.Hard = corev1.ResourceList{"pods": plenty, "requests.cpu": plenty, "requests.memory": plenty, "limits.memory": plenty}
		harness.Try(quotas.Create(b.Context(), limit, metav1.CreateOptions{})).Must(b)
		defer func() { harness.Must(b, quotas.Delete(b.Context(), limit.Name, metav1.DeleteOptions{})) }()
		watcher := harness.Try(quotas.Watch(b.Context(), fromNow)).Must(b)
		defer watcher.Stop()
		awaitUsed := func(pods int64) {
			awaitWatch(b, watcher, func(quota *corev1.ResourceQuota) bool { return quota.Status.Used.Pods().Value() == pods })
		}
		manager := r.start(b, who, "--controllers=resourcequota", "--leader-elect=false")
		defer manager.Kill()
		awaitUsed(pods)
		<-time.After(afterWork) // or the collection that ends the start would fall among the changes

		// Reeve lets the changes of a burst wait for each other, which is not what is measured here.
		pace := time.NewTicker(500 * time.Millisecond)
		defer pace.Stop()
		cost, latencies := costOfChanges(b, quotaChanges, func(int) []time.Duration {
			<-pace.C
			pod := addPod(namespace)
			awaitUsed(pods + 1)
			sent := time.Now()
			harness.Must(b, r.Client.CoreV1().Pods(namespace).Delete(b.Context(), pod, metav1.DeleteOptions{}))
			awaitUsed(pods)
			return []time.Duration{time.Since(sent)}
		}, manager.Process)
		if slowest := percentile(latencies, 100); who == reeve && slowest > time.Second {
			b.Errorf("A deletion took %s to reach the quota", slowest)
		}
		return run{cpu: cost, growth: cost, median: milliseconds(percentile(latencies, 50))}
	}

	large := series{name: "10,000 pods"}
	compare(b, []figure{cpu, median}, func(who contender) run {
		result := measure(who, namespace, apps*podsPerApp)
		if who == reeve {
			large.runs = append(large.runs, result)
		}
		return result
	})
	report(b, []figure{growth}, repeat("10 pods", func() run { return measure(reeve, small, podsPerApp) }), large)
}
