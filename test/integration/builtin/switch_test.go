package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// TestSwitch moves every built-in controller from a real stock manager to Reeve
// and back, on a control plane of three, with a rollout half done each time.
func TestSwitch(t *testing.T) {
	controlPlane := []string{"cp-1", "cp-2", "cp-3"}
	const kubeadms = "*,bootstrapsigner,tokencleaner"
	e := &harness.Env{Cluster: harness.StartCluster(t), Program: env.Program}
	harness.Must(t, e.InstallRoles(t.Context(), cluster.BuiltinSingleIdentity))
	harness.Must(t, e.SimulateNodesThatPull(t.Context(), pulls, controlPlane...))
	moved, letGo := e.Builtin(t), e.StockForTheRest(t)
	stock := startStock(t, e, moved)
	for _, node := range controlPlane {
		e.SetMirrorPod(t, node, kubeadms)
	}
	s := e.NewSpace(t)
	build(s, "first")
	beginRollout(s, "first")

	t.Log("Reeve waits until the last of the three has let go.")
	before, mark := settle(s), e.Mark(t)
	daemon := e.Start(t, slices.Concat(cluster.PodRanges, quickLease, []string{"--controllers=builtin"})...)
	for _, node := range controlPlane {
		daemon.AwaitAll(t, "waiting", "on node "+node)
		if node == controlPlane[2] {
			stock.Kill()
		}
		e.SetMirrorPod(t, node, letGo)
	}
	daemon.AwaitAll(t, "running", "")
	for _, gated := range cluster.Gated {
		if !slices.Contains(moved, gated) {
			daemon.AwaitState(t, gated, "disabled", "the API server does not serve")
		}
	}
	if writes := letRun(t, e, mark); len(writes) > 0 {
		t.Errorf("The takeover wrote: %v", writes)
	}
	wantUnchanged(s, before)
	wantOnePodWatch(t, e, mark)
	finishRollout(s, "first")
	s = e.NewSpace(t)
	build(s, "second")
	beginRollout(s, "second")

	t.Log("An upgrade of one machine gives everything back to stock, unannounced.")
	before = settle(s)
	e.SetMirrorPod(t, "cp-2", kubeadms)
	daemon.AwaitAll(t, "waiting", "on node cp-2")
	mark = e.Mark(t)
	stock = startStock(t, e, moved)
	// Stock has no state to ask for, so it shows on objects of another namespace that it is at work.
	build(e.NewSpace(t), "third")
	wantUnchanged(s, before)
	finishRollout(s, "second")
	if writes := letRun(t, e, mark); len(writes) > 0 {
		t.Errorf("Reeve wrote beside stock: %v", writes)
	}

	t.Log("The other two follow, and the first to let go again changes nothing.")
	e.SetMirrorPod(t, "cp-1", kubeadms)
	e.SetMirrorPod(t, "cp-3", kubeadms)
	e.SetMirrorPod(t, "cp-1", letGo)
	e.SetMirrorPod(t, "cp-2", letGo)
	daemon.AwaitAll(t, "waiting", "on node cp-3")

	t.Log("The namespace controller has its rights under one identity too.")
	stock.Kill()
	e.SetMirrorPod(t, "cp-3", letGo)
	s.Delete("Namespace/" + s.Name)
	s.Await("Namespace/"+s.Name, "", harness.Absent)
}

func startStock(t *testing.T, e *harness.Env, controllers []string) *cluster.Process {
	t.Helper()
	// The first stock manager is killed, and the second must not wait out its Lease.
	harness.Try(e.Kubectl(t.Context(), "", "-n", "kube-system", "delete", "lease", "kube-controller-manager", "--ignore-not-found")).Must(t)
	return harness.Try(e.StartStock(slices.Concat(cluster.PodRanges, []string{"--controllers=" + strings.Join(controllers, ","), "--kube-api-qps=1000"})...)).Must(t)
}

func letRun(t *testing.T, e *harness.Env, mark cluster.AuditMark) []cluster.Request {
	t.Helper()
	e.LetLeaderWait(t)
	e.LetLeaderWait(t)
	return e.WritesSince(t, mark, "")
}

// wantOnePodWatch leaves out the guard's watches, which see only kube-system.
func wantOnePodWatch(t *testing.T, e *harness.Env, mark cluster.AuditMark) {
	t.Helper()
	open := map[string]cluster.Request{}
	for _, request := range harness.Try(e.RequestsSince(mark)).Must(t) {
		if delete(open, request.ID); request.Open && request.Resource == "pods" && request.Namespace == "" {
			open[request.ID] = request
		}
	}
	if len(open) != 1 {
		t.Errorf("The open watches of pods are %v", open)
	}
}

// build gives each controller something to keep, and waits until it does.
func build(s harness.Space, name string) {
	s.T.Helper()
	s.Create("Deployment/"+name, workload(name, "one", 4))
	s.Create("Deployment/idle", workload("idle", "one", 1, "paused: true"))
	s.Create("ReplicationController/older", "spec: {replicas: 2, template: "+template("older", "one")+"}")
	s.Create("Service/"+name, fmt.Sprintf("spec: {selector: {app: %s}, ports: [{port: 80}]}", name))
	s.Create("PodDisruptionBudget/"+name, fmt.Sprintf("spec: {selector: {matchLabels: {app: %s}}, maxUnavailable: 1}", name))
	awaitRollout(s, name)
	s.Await("ReplicationController/older", "{.status.readyReplicas}", "2")
	s.Await("PodDisruptionBudget/"+name, "{.status.currentHealthy}", "4")
	s.Await("ServiceAccount/default", "{.metadata.name}", "default")
	s.Await(rootCA, "{.metadata.name}", "kube-root-ca.crt")
	s.Await("Endpoints/"+name, "{.subsets[*].addresses[*].targetRef.kind}", "Pod Pod Pod Pod")
	s.Await("Node/cp-3", "{.spec.taints}", "")
}

func beginRollout(s harness.Space, name string) {
	s.T.Helper()
	s.Patch("Deployment/"+name, imagePatch(brokenImage))
	awaitSets(s, brokenImage+"=2", "one=3")
}

// finishRollout has the new pods become ready after all.
func finishRollout(s harness.Space, name string) {
	s.T.Helper()
	harness.Eventually(s.T, func(ctx context.Context) error {
		var errs []error
		for _, pod := range activePods(s, "app="+name) {
			if !ready(&pod) {
				errs = append(errs, objects.SetReady(ctx, s.Client, s.Name, pod.Name, true))
			}
		}
		if reason := s.Read("Deployment/"+name, condition("Progressing", "reason")); reason != "NewReplicaSetAvailable" {
			errs = append(errs, errors.New(reason))
		}
		return errors.Join(errs...)
	})
	awaitSets(s, brokenImage+"=4", "one=0")
}

func versions(s harness.Space) []string {
	s.T.Helper()
	return strings.Fields(s.Run("", "get", "nodes,deployments,replicasets,replicationcontrollers,pods,endpoints,endpointslices,poddisruptionbudgets,serviceaccounts,configmaps",
		"-o", "jsonpath={range .items[*]}{.kind}/{.metadata.name}@{.metadata.resourceVersion} {end}"))
}

// settle returns the objects' versions once three readings in a row agree.
func settle(s harness.Space) (last []string) {
	s.T.Helper()
	agreeing := 0
	harness.Eventually(s.T, func(context.Context) error {
		now := versions(s)
		if agreeing++; !slices.Equal(now, last) {
			last, agreeing = now, 1
		}
		if agreeing < 3 {
			return errors.New("objects are still changing")
		}
		return nil
	})
	return last
}

func wantUnchanged(s harness.Space, before []string) {
	s.T.Helper()
	if diff := cmp.Diff(before, versions(s)); diff != "" {
		s.T.Errorf("The switch changed objects:\n%s", diff)
	}
}
