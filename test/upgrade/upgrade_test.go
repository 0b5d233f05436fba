//go:build system

// Package upgrade replaces the API server under a running Reeve. Run it with make test-upgrade.
package upgrade

import (
	"net/http"
	"os"
	"sync/atomic"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const (
	template = "selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: v1}]}}"
	replicas = "{.status.observedGeneration} {.status.replicas} {.status.updatedReplicas} {.status.availableReplicas}"
	daemons  = "{.status.observedGeneration} {.status.currentNumberScheduled} {.status.updatedNumberScheduled} {.status.numberAvailable}"
)

// workload has four pods. Its progress is its generation, and how many pods it has, has updated and has available.
type workload struct {
	object, spec, progress string
	// stalled is its progress while no pod of the second generation can start.
	stalled string
	space   harness.Space
}

func (w workload) setImage(image string) {
	w.space.Patch(w.object, "spec: {template: {spec: {containers: [{name: app, image: "+image+"}]}}}")
}

func TestRolloutsGoOnThroughAnUpgrade(t *testing.T) {
	newer := os.Getenv("NEWER_PROGRAMS")
	if newer == "" {
		t.Fatal("This test needs a newer control plane: run it with make test-upgrade.")
	}
	env := &harness.Env{Cluster: harness.StartCluster(t)}
	env.Program = harness.Try(cluster.BuildReeve(t.Context(), env.Dir, "-race")).Must(t)
	// The second image cannot be pulled until the upgrade is over, which holds each rollout at its first pods.
	var upgraded atomic.Bool
	pulls := func(image string) bool { return image != "v2" || upgraded.Load() }
	harness.Must(t, env.SimulateNodesThatPull(t.Context(), pulls, "node-1", "node-2", "node-3", "node-4"))
	mark := env.Mark(t)
	reeve := env.StartInPlace(t, cluster.KubeadmControllers)
	// A new API server answers before it has loaded its roles. wantNoRefusal covers the time before and after that.
	reeve.MayBeRefused = true

	workloads := []workload{
		{"Deployment/web", "replicas: 4, " + template, replicas, "2 5 2 3", env.NewSpace(t)},
		{"StatefulSet/web", "replicas: 4, " + template, replicas, "2 4 1 3", env.NewSpace(t)},
		{"DaemonSet/web", template, daemons, "2 4 1 3", env.NewSpace(t)},
	}
	for _, w := range workloads {
		w.space.Create(w.object, "spec: {"+w.spec+"}")
		w.space.Await(w.object, w.progress, "1 4 4 4")
		w.setImage("v2")
		w.space.Await(w.object, w.progress, w.stalled)
	}
	wantNoRefusal(t, env, mark)

	before := harness.Try(env.Client.Discovery().ServerVersion()).Must(t)
	env.KillAPIServer()
	env.Programs = newer
	harness.Must(t, env.StartAPIServer(t.Context()))
	if after := harness.Try(env.Client.Discovery().ServerVersion()).Must(t); after.Minor == before.Minor {
		t.Fatalf("The API server is still %s", after)
	}
	mark = env.Mark(t)

	for _, w := range workloads {
		w.space.Want(w.object, w.progress, w.stalled)
	}
	upgraded.Store(true)
	for _, w := range workloads {
		w.space.Run("", "annotate", "pods", "--all", "example.com/pull=again") // the simulated kubelet acts on changes
		w.space.Await(w.object, w.progress, "2 4 4 4")
		w.setImage("v3")
		w.space.Await(w.object, w.progress, "3 4 4 4")
	}
	// The older release does not serve this one's resource.
	reeve.AwaitState(t, "storage-version-migrator-controller", "running", "")
	reeve.AwaitAll(t, "running", "")
	wantNoRefusal(t, env, mark)
}

func wantNoRefusal(t *testing.T, env *harness.Env, since cluster.AuditMark) {
	t.Helper()
	requests := harness.Try(env.RequestsOf(cluster.InPlaceAgent, since)).Must(t)
	if len(requests) == 0 {
		t.Error("The audit log has no request of Reeve's")
	}
	for _, request := range requests {
		if request.Code == http.StatusForbidden {
			t.Errorf("The API server refused %s: %s", request, request.Message)
		}
	}
}
