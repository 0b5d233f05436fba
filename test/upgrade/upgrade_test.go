//go:build system

// Package upgrade replaces the API server under a running Reeve. Run it with make test-swap.
package upgrade

import (
	"os"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func TestARolloutGoesOnThroughAnUpgrade(t *testing.T) {
	newer := os.Getenv("NEWER_PROGRAMS")
	if newer == "" {
		t.Fatal("This test needs a newer control plane: run it with make test-swap.")
	}
	env := &harness.Env{Cluster: harness.StartCluster(t)}
	env.Program = harness.Try(cluster.BuildReeve(t.Context(), env.Dir, "-race")).Must(t)
	harness.Must(t, env.SimulateNodes(t.Context(), "node-1"))
	reeve := env.StartInPlace(t, cluster.KubeadmControllers)
	reeve.MayBeRefused = true // a new API server adds its roles after it has begun to answer

	const (
		selected = "selector: {matchLabels: {app: web}}, replicas: 4, minReadySeconds: 2"
		template = "template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: v1}]}}"
		progress = "{.status.observedGeneration} {.status.replicas} {.status.updatedReplicas} {.status.availableReplicas}"
	)
	spaces := map[string]harness.Space{"Deployment/web": env.NewSpace(t), "StatefulSet/web": env.NewSpace(t)}
	for object, s := range spaces {
		s.Create(object, "spec: {"+selected+", "+template+"}")
	}
	for object, s := range spaces {
		s.Await(object, progress, "1 4 4 4")
	}
	for object, s := range spaces {
		s.Patch(object, "spec: {template: {spec: {containers: [{name: app, image: v2}]}}}")
		s.Await(object, "{.status.observedGeneration}", "2")
	}

	before := harness.Try(env.Client.Discovery().ServerVersion()).Must(t)
	env.KillAPIServer()
	env.Programs = newer
	harness.Must(t, env.StartAPIServer(t.Context()))
	if after := harness.Try(env.Client.Discovery().ServerVersion()).Must(t); after.Minor == before.Minor {
		t.Fatalf("The API server is still %s", after)
	}

	for object, s := range spaces {
		s.Await(object, "{.status.replicas} {.status.updatedReplicas} {.status.availableReplicas}", "4 4 4")
	}
	reeve.AwaitAll(t, "running", "")
	// The older release does not serve this one's resource.
	reeve.AwaitState(t, "storage-version-migrator-controller", "running", "")
}
