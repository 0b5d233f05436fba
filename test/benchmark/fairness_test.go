package benchmark

import (
	"context"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// BenchmarkFairness has one namespace ask for 10,000 pods at once, while others make one change now and then.
func BenchmarkFairness(b *testing.B) {
	r := newRig(b)
	b.Run("FewLarge", func(b *testing.B) { r.measureFairness(b, 20) })    // they fill the connection
	b.Run("ManySmall", func(b *testing.B) { r.measureFairness(b, 2500) }) // they fill the queues
}

func (r rig) measureFairness(b *testing.B, stormDeployments int32) {
	b.Helper()
	const stormPods, probes, probesPerStatus = 10000, 20, 5
	figures := []figure{
		{"a new Deployment's pod in another namespace, slowest", "ms", 1},
		{"readiness to a Deployment's status in a third, slowest", "ms", 0},
	}
	put := serverStore(r.Client)
	compare(b, figures, func(who contender) run {
		defer r.dropLeases(b)
		storm := r.Namespace(b)
		manager := r.startWhole(b, who)
		r.awaitGarbageCollector(b)
		quiet, settled := r.Namespace(b), r.Namespace(b)
		r.awaitNewPod(b, quiet, "before")
		pod := r.awaitNewPod(b, settled, "web")

		inParallel(b, int(stormDeployments), func(ctx context.Context, i int) error {
			return put(ctx, objects.Deployment(storm, appName(i), stormPods/stormDeployments))
		})
		result, pace := run{}, time.NewTicker(250*time.Millisecond)
		defer pace.Stop()
		probe := func(f figure, do func()) {
			began := time.Now()
			do()
			result[f] = max(result[f], milliseconds(time.Since(began)))
		}
		for i := range probes {
			<-pace.C
			probe(figures[0], func() { r.awaitNewPod(b, quiet, fmt.Sprint("probe-", i)) })
			if i%probesPerStatus == 0 {
				probe(figures[1], func() { pod = r.toggleReady(b, pod) })
			}
		}
		for f, slowest := range result {
			if who == reeve && slowest >= 1000 {
				b.Errorf("%s: %.0f ms", f.name, slowest)
			}
		}

		manager.Kill()
		made := harness.Try(r.Client.CoreV1().Pods(storm).List(b.Context(), metav1.ListOptions{})).Must(b)
		if who == reeve && len(made.Items) >= stormPods { // stock's probes can wait behind all of it
			b.Error("The storm ended before the probes did")
		}
		r.deleteDeployments(b, storm)
		return result
	})
}

// deleteDeployments deletes their ReplicaSets and pods too, since no manager runs.
func (r rig) deleteDeployments(b *testing.B, namespace string) {
	b.Helper()
	all := metav1.ListOptions{}
	harness.Must(b, r.Client.AppsV1().Deployments(namespace).DeleteCollection(b.Context(), metav1.DeleteOptions{}, all))
	harness.Must(b, r.Client.AppsV1().ReplicaSets(namespace).DeleteCollection(b.Context(), metav1.DeleteOptions{}, all))
	harness.Must(b, r.Client.CoreV1().Pods(namespace).DeleteCollection(b.Context(), metav1.DeleteOptions{}, all))
}

// awaitNewPod creates a Deployment, and returns its pod.
func (r rig) awaitNewPod(b *testing.B, namespace, name string) (pod *corev1.Pod) {
	b.Helper()
	opts := fromNow
	opts.LabelSelector = "owner=" + name
	watcher := harness.Try(r.Client.CoreV1().Pods(namespace).Watch(b.Context(), opts)).Must(b)
	defer watcher.Stop()
	harness.Must(b, serverStore(r.Client)(b.Context(), objects.Deployment(namespace, name, 1)))
	awaitWatch(b, watcher, func(created *corev1.Pod) bool { pod = created; return true })
	return pod
}

// toggleReady changes the readiness of a pod from awaitNewPod, and waits until its Deployment shows that.
func (r rig) toggleReady(b *testing.B, pod *corev1.Pod) *corev1.Pod {
	b.Helper()
	opts := metav1.SingleObject(metav1.ObjectMeta{Name: pod.Labels["owner"], ResourceVersion: fromNow.ResourceVersion})
	watcher := harness.Try(r.Client.AppsV1().Deployments(pod.Namespace).Watch(b.Context(), opts)).Must(b)
	defer watcher.Stop()
	ready := int32(0)
	if len(pod.Status.Conditions) == 0 {
		ready, pod.Status.Conditions = 1, []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	} else {
		pod.Status.Conditions = nil
	}
	pod = harness.Try(r.Client.CoreV1().Pods(pod.Namespace).UpdateStatus(b.Context(), pod, metav1.UpdateOptions{})).Must(b)
	awaitWatch(b, watcher, func(deployment *appsv1.Deployment) bool { return deployment.Status.ReadyReplicas == ready })
	return pod
}
