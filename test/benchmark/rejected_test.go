package benchmark

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// BenchmarkRejectedPods fails each pod of a Deployment as soon as it is made, as a kubelet does that rejects it.
func BenchmarkRejectedPods(b *testing.B) {
	const replicas, failed = 10, `{"status":{"phase":"Failed"}}`
	created := figure{"pods created in the first minute", "", 0.1}
	r := newRig(b)
	compare(b, []figure{created}, func(who contender) run {
		namespace := r.Namespace(b)
		defer r.deleteDeployments(b, namespace)
		defer r.dropLeases(b)
		defer r.startWhole(b, who).Kill()
		r.awaitGarbageCollector(b)

		minute, cancel := context.WithTimeout(b.Context(), time.Minute)
		defer cancel()
		pods, result := r.Client.CoreV1().Pods(namespace), run{}
		watcher := harness.Try(pods.Watch(minute, fromNow)).Must(b)
		defer watcher.Stop()
		harness.Must(b, serverStore(r.Client)(minute, objects.Deployment(namespace, "web", replicas)))
		for event := range watcher.ResultChan() {
			if event.Type == watch.Added {
				result[created]++
				name := event.Object.(*corev1.Pod).Name
				harness.Try(pods.Patch(b.Context(), name, types.MergePatchType, []byte(failed), metav1.PatchOptions{}, "status")).Must(b)
			}
		}
		if minute.Err() == nil {
			b.Fatal("The watch ended early")
		}
		return result
	})
}
