//go:build system

package storage

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakestorage"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// The six minutes are real ones. They pass while the package's other tests run.
func TestWithTimeADetachIsForced(t *testing.T) {
	const forceAfter = 6 * time.Minute
	// There is no oracle, since it knows no time. The fakes still fail a detach under a mount.
	start := func(flags ...string) (*rig, *harness.Daemon) {
		e := ownCluster(t)
		harness.Must(t, e.InstallRoles(t.Context(), cluster.BuiltinServiceAccounts))
		d := e.Start(t, append(flags, controllers, noElection, "--use-service-account-credentials")...)
		d.AwaitAll(t, "running", "")
		return &rig{Storage: fakestorage.Start(t, e.Client), env: e}, d
	}
	// strand leaves a disk in use on Node a, whose kubelet says no more, and has a pod wait for it on Node b.
	strand := func(r *rig, trouble fakestorage.Trouble, ready corev1.ConditionStatus) world {
		w := r.newWorld(t, "a", "b")
		w.addPair("data", csi("data"))
		w.runPod("old", "a", "data")
		w.cause(trouble, "a")
		harness.Must(
			t,
			objects.SetNodeCondition(t.Context(), w.Client, w.Name+"-a", corev1.NodeReady, ready, time.Now().Add(-time.Hour)),
		)
		w.addPod("new", "b", "data")
		return w
	}
	forbidding, _ := start("--disable-force-detach-on-timeout")
	byDefault, d := start()
	forbidden := strand(forbidding, fakestorage.PoweredOff, corev1.ConditionUnknown)
	ready := strand(byDefault, fakestorage.FrozenKubelet, corev1.ConditionTrue)
	wanted := strand(byDefault, fakestorage.FrozenKubelet, corev1.ConditionUnknown)
	unready := strand(byDefault, fakestorage.PoweredOff, corev1.ConditionUnknown)
	deleted := strand(byDefault, fakestorage.PoweredOff, corev1.ConditionTrue)
	deleted.remove("Node/$NS-a")
	// Those that must stay come first, so their time is up when the others' is.
	forbidden.forceOut("old")
	ready.forceOut("old")
	began := time.Now().Truncate(time.Second) // as an event's time is
	unready.forceOut("old")
	deleted.forceOut("old")
	t.Parallel()

	for _, w := range []world{unready, deleted} {
		harness.Must(t, cluster.Await(t.Context(), forceAfter+harness.Timeout, func(context.Context) error {
			return pending(w.Read("Pod/new", phase) != "Running", "the pod in %s waits", w.Name)
		}))
		w.AwaitEvent(w.expand("Node/$NS-a"), warning, "ForcedDetachVolume", "timeout")
	}
	events := harness.Try(unready.Client.CoreV1().Events("").List(t.Context(), metav1.ListOptions{FieldSelector: "reason=ForcedDetachVolume"})).
		Must(t)
	for _, event := range events.Items {
		if after := event.FirstTimestamp.Sub(began); after < forceAfter {
			t.Errorf("Invariant 6: the detach from %s was forced after %s", event.InvolvedObject.Name, after)
		}
	}
	harness.Eventually(t, func(ctx context.Context) error {
		_, metrics, err := d.Get(ctx, "/metrics")
		return errors.Join(
			err,
			pending(!strings.Contains(metrics, `forced_detaches{reason="timeout"} 2`), "the metric does not count both"),
		)
	})
	for _, w := range []world{forbidden, ready, wanted} {
		w.want("Node/$NS-a", listed, dataDisk)
		w.want(w.attachment("data", "a"), deleting, "")
	}
	// The flag does not stop a fencing.
	forbidden.patch("Node/$NS-a", outOfService)
	forbidden.await("Pod/new", phase, "Running")
}
