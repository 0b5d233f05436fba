package benchmark

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const dependents = 10_000

// BenchmarkGarbageCollector deletes, in the background, the owner of 10,000 pods that no Node runs.
func BenchmarkGarbageCollector(b *testing.B) {
	var (
		cpu    = figure{"CPU to collect 10,000 dependents", "s", 0.5}
		wall   = figure{"wall time for that", "s", 1}
		writes = figure{"API writes for that", "", 1}
	)
	r := newRig(b)
	owners, pods := r.Client.CoreV1().ConfigMaps(namespace), r.Client.CoreV1().Pods(namespace)
	compare(b, []figure{cpu, wall, writes}, func(who contender) run {
		owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "owner-"}}
		owner = harness.Try(owners.Create(b.Context(), owner, metav1.CreateOptions{})).Must(b)
		inParallel(b, dependents, func(ctx context.Context, i int) error {
			pod := objects.Pod(namespace, fmt.Sprint(owner.Name, "-", i), nil, objects.ControllerRef("v1", "ConfigMap", owner))
			pod.Spec = objects.RealisticPodSpec()
			_, err := pods.Create(ctx, pod, metav1.CreateOptions{})
			return err
		})
		manager := r.start(b, who, "--controllers=garbage-collector-controller", "--leader-elect=false")
		defer manager.Kill()
		r.awaitGarbageCollector(b)
		awaitIdle(b, manager.Process)

		defer profile(b, who, manager)()
		mark, before, began := r.Mark(b), cpuTime(b, manager.Process), time.Now()
		harness.Must(b, owners.Delete(b.Context(), owner.Name, metav1.DeleteOptions{}))
		harness.Must(b, cluster.Await(b.Context(), 20*time.Minute, func(ctx context.Context) error {
			left, err := pods.List(ctx, metav1.ListOptions{Limit: 1})
			if err == nil && len(left.Items) > 0 {
				return fmt.Errorf("%s is left", left.Items[0].Name)
			}
			return err
		}))
		result := run{wall: time.Since(began).Seconds()}
		awaitIdleFor(b, 12, manager.Process) // Reeve syncs each key once more, 10 seconds after it has written
		result[cpu] = (cpuTime(b, manager.Process) - before).Seconds()
		result[writes] = r.countWrites(b, who, mark)
		return result
	})
}
