package plugin

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/reeve-k8s/reeve/staging/stockpod"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const noElection = "--leader-elect=false"

var quickLease = []string{"--leader-elect-lease-duration=6s", "--leader-elect-renew-deadline=5s", "--leader-elect-retry-period=500ms"}

// plane is a control plane of its own, on which a real stock manager runs all of its controllers.
type plane struct {
	*harness.Env
	t *testing.T
}

func newPlane(t *testing.T) plane {
	t.Helper()
	return plane{Env: &harness.Env{Cluster: harness.StartCluster(t), Program: env.Program}, t: t}
}

// run runs a step. Its daemons, stock manager and mirror pods end with it.
func (p plane) run(name string, step func(plane)) {
	p.t.Helper()
	p.t.Run(name, func(t *testing.T) {
		t.Cleanup(func() {
			harness.Try(p.Kubectl(context.WithoutCancel(t.Context()), "", "-n", "kube-system", "delete", "--ignore-not-found",
				"lease/"+stockpod.LeaseName, "lease/"+cluster.ReeveUser, "pdb/"+stockpod.ProbeName)).Must(t)
		})
		step(plane{Env: p.Env, t: t})
	})
}

func (p plane) await(arguments string, code int, texts ...string) {
	p.t.Helper()
	await(p.t, "--kubeconfig="+p.Kubeconfig+" "+arguments, code, texts...)
}

func (p plane) startStock(flags ...string) *cluster.Process {
	p.t.Helper()
	stock := harness.Try(p.StartStock(slices.Concat(quickLease, []string{"--kube-api-qps=200"}, flags)...)).Must(p.t)
	p.t.Cleanup(stock.Kill)
	return stock
}

// startStockAndWait returns once its quota controller is at work, which first fills a cache of every resource.
// If it has let that go, its token controller gives the sign, which no --controllers turns off.
func (p plane) startStockAndWait(flags ...string) *cluster.Process {
	p.t.Helper()
	stock, s := p.startStock(flags...), p.NewSpace(p.t)
	if !stockpod.Command(flags).Runs([]string{"resourcequota-controller"}) {
		s.Create("Secret/sign", objects.TokenSecret("absent", ""))
		s.Await("Secret/sign", "", harness.Absent)
		return stock
	}
	s.Create("ResourceQuota/sign", "spec: {hard: {pods: 1}}")
	s.Await("ResourceQuota/sign", "{.status.hard.pods}", "1")
	return stock
}

// startReeve starts a daemon that is told nothing about stock, unless the flags do.
func (p plane) startReeve(flags ...string) *harness.Daemon {
	p.t.Helper()
	return p.StartWith(p.t, []string{quickExit}, slices.Concat([]string{cluster.Undeclared}, quickLease, flags)...)
}

func (p plane) wantReadiness(daemon *harness.Daemon, want int) {
	p.t.Helper()
	harness.Eventually(p.t, func(ctx context.Context) error {
		have, body, err := daemon.Get(ctx, "/readyz")
		if err == nil && have != want {
			return fmt.Errorf("/readyz gave %d, not %d: %s", have, want, body)
		}
		return err
	})
}

func (p plane) awaitSeries(daemon *harness.Daemon, series string) {
	p.t.Helper()
	harness.Eventually(p.t, func(ctx context.Context) error {
		_, metrics, err := daemon.Get(ctx, "/metrics")
		if err == nil && !strings.Contains(metrics, "\n"+series+"\n") {
			return fmt.Errorf("/metrics lacks %s", series)
		}
		return err
	})
}

func workload(replicas int) string {
	return fmt.Sprintf("spec: {replicas: %d, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: a, image: a}]}}}", replicas)
}

// rollOut makes a Deployment of 20, and wants just that many pods to be made. It returns how many Reeve made.
func (p plane) rollOut() (byReeve int) {
	p.t.Helper()
	s, mark := p.NewSpace(p.t), p.Mark(p.t)
	pods := harness.Try(p.Client.CoreV1().Pods(s.Name).Watch(p.t.Context(), metav1.ListOptions{ResourceVersion: "0"})).Must(p.t)
	defer pods.Stop()
	s.Create("Deployment/web", workload(20))
	s.Await("Deployment/web", "{.status.replicas}", "20")
	p.LetLeaderWait(p.t)

	s.Create("Pod/last", "spec: {containers: [{name: a, image: a}]}")
	made := 0
	for event := range pods.ResultChan() {
		if pod, ok := event.Object.(metav1.Object); ok && pod.GetName() == "last" {
			break
		} else if event.Type == watch.Added {
			made++
		}
	}
	if made != 20 {
		p.t.Errorf("%d pods were made for 20 replicas", made)
	}
	return len(slices.DeleteFunc(p.WritesSince(p.t, mark, s.Name), func(r cluster.Request) bool { return r.Verb != "create" || r.Resource != "pods" }))
}

// wantWaiting wants a daemon with all built-in controllers to leave them to stock, and to say so.
func (p plane) wantWaiting(daemon *harness.Daemon, reason string) {
	p.t.Helper()
	for _, controller := range cluster.Builtin {
		daemon.AwaitState(p.t, controller, "waiting", reason)
	}
	if byReeve := p.rollOut(); byReeve > 0 {
		p.t.Errorf("Reeve made %d pods", byReeve)
	}
	p.wantReadiness(daemon, http.StatusInternalServerError)
	p.awaitSeries(daemon, `reeve_controller_named{controller="replicaset-controller"} 1`)
	p.await("status", trouble, reason, "!Nobody runs")
	p.await("doctor", trouble, "[controller-waiting]", "!nobody-runs")
}

func TestNeverTwoWriters(t *testing.T) {
	t.Parallel()
	p := newPlane(t)
	harness.Must(t, p.InstallRoles(t.Context(), cluster.BuiltinSingleIdentity))
	const all = "--controllers=*,builtin"

	p.run("a Lease and no mirror pod", func(p plane) {
		stock := p.startStockAndWait()
		daemon := p.startReeve(all)
		p.wantWaiting(daemon, "--stock-controllers")
		// Another machine's pod says nothing of the leader's flags.
		p.SetMirrorPod(p.t, "elsewhere", p.StockForTheRest(p.t))
		p.wantWaiting(daemon, "whose host name is no mirror pod's Node")
		daemon.Stop(p.t)
		p.RemoveMirrorPod(p.t, "elsewhere")

		unit := filepath.Join(p.t.TempDir(), "unit")
		harness.Must(p.t, os.WriteFile(unit, []byte("[Service]\r\nExecStart=/usr/bin/kube-controller-manager \\\r\n  --profiling=false\r\n"), 0o600))
		printed := reeve(p.t, "--kubeconfig="+p.Kubeconfig+" manifests --from-stock="+unit+" "+all).want(p.t, fine, "--profiling=false", "Before Reeve starts").stderr
		stock.Kill()
		p.startStockAndWait(regexp.MustCompile(`(?m)--controllers=\S+$`).FindString(printed))
		daemon = p.startReeve(stockpod.NewCommand(regexp.MustCompile(`Start Reeve with: (.*)`).FindStringSubmatch(printed)[1])...)
		p.wantReadiness(daemon, http.StatusOK)
		if byReeve := p.rollOut(); byReeve != 20 {
			p.t.Errorf("Reeve made %d pods", byReeve)
		}
		p.await("status", fine, "replicaset-controller running")
	})

	p.run("no election", func(p plane) {
		p.startStockAndWait(noElection)
		daemon := p.startReeve(all)
		p.wantWaiting(daemon, "it has answered a probe")

		pod := cluster.StockMirrorPod("cp-1", noElection, "--controllers=*,bootstrapsigner,tokencleaner")
		harness.Try(p.Client.CoreV1().Pods(pod.Namespace).Create(p.t.Context(), pod, metav1.CreateOptions{})).Must(p.t)
		defer p.RemoveMirrorPod(p.t, "cp-1")
		p.wantWaiting(daemon, "kube-controller-manager runs it on node cp-1")
	})

	p.run("stock comes later", func(p plane) {
		daemon := p.startReeve(all)
		daemon.AwaitState(p.t, "replicaset-controller", "running", "")
		p.await("status", fine)
		mark := p.Mark(p.t)
		p.LetLeaderRun(p.t)
		if writes := slices.DeleteFunc(p.WritesSince(p.t, mark, ""), func(r cluster.Request) bool { return r.Name != stockpod.ProbeName }); len(writes) > 1 {
			p.t.Errorf("At rest, and besides the probe's status, it wrote %v", writes)
		}

		// This one has no disruption controller to answer with.
		p.startStockAndWait(noElection, "--controllers=*,-disruption")
		p.wantWaiting(daemon, "--stock-controllers")
	})
}

func TestStockIsCaughtWriting(t *testing.T) {
	t.Parallel()
	p := newPlane(t)
	harness.Must(t, p.InstallRoles(t.Context(), cluster.BuiltinSingleIdentity))
	flags := slices.Concat(cluster.PodRanges, []string{"--controllers=builtin", cluster.StockHasLetGo})

	p.run("not by a tenant's forgery", func(p plane) {
		daemon, s := p.startReeve(flags...), p.NewSpace(p.t)
		s.Create("ReplicaSet/web", workload(1))
		s.Await("ReplicaSet/web", "{.status.replicas}", "1")
		s.Patch("ReplicaSet/web", `{spec: {replicas: 2}, metadata: {managedFields: [{manager: kube-controller-manager, operation: Update, subresource: status,
			apiVersion: apps/v1, time: "2099-01-01T00:00:00Z", fieldsType: FieldsV1, fieldsV1: {"f:status": {"f:replicas": {}, "f:readyReplicas": {}}}}]}}`)
		s.Await("ReplicaSet/web", "{.status.replicas} {.metadata.managedFields[?(@.time=='2099-01-01T00:00:00Z')].manager}", "2 kube-controller-manager")
		p.LetLeaderRun(p.t)
		daemon.AwaitAll(p.t, "running", "")
	})

	p.run("by a leader", func(p plane) {
		daemon, s := p.startReeve("--controllers=replicaset", cluster.StockHasLetGo), p.NewSpace(p.t)
		daemon.AwaitAll(p.t, "running", "")
		p.startStock(noElection, "--controllers=replicaset")
		s.Create("ReplicaSet/web", workload(0))
		round := 0
		harness.Eventually(p.t, func(ctx context.Context) error {
			round++
			s.Patch("ReplicaSet/web", fmt.Sprintf("spec: {minReadySeconds: %d}", round))
			return daemon.CheckState(ctx, "replicaset-controller", "waiting", "since kube-controller-manager wrote status.")
		})
		if byReeve := p.rollOutSet(); byReeve {
			p.t.Error("Reeve has not stopped")
		}
	})

	// A standby writes nothing, so stock is sure to be first.
	p.run("by a standby, at each controller's job", func(p plane) {
		system := harness.Space{Env: p.Env, T: p.t, Name: metav1.NamespaceSystem}
		system.Create("Lease/"+cluster.ReeveUser, "spec: {holderIdentity: other, leaseDurationSeconds: 3600}")
		system.Delete("ConfigMap/kube-root-ca.crt")
		daemon, s, doomed := p.startReeve(flags...), p.NewSpace(p.t), p.NewSpace(p.t)
		daemon.AwaitAll(p.t, "standby", "")
		s.Create("Deployment/web", workload(1))
		s.Create("ReplicationController/old", "spec: {template: {metadata: {labels: {app: old}}, spec: {containers: [{name: a, image: a}]}}}")
		s.Create("PodDisruptionBudget/web", "spec: {minAvailable: 1, selector: {}}")
		s.Create("Service/web", "spec: {selector: {app: ready}, ports: [{port: 80}]}")
		s.Create("HorizontalPodAutoscaler/web", "spec: {maxReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}")
		const template = "template: {metadata: {labels: {app: work}}, spec: {restartPolicy: %s, containers: [{name: a, image: a}]}}"
		for _, kind := range []string{"StatefulSet", "DaemonSet"} {
			s.Create(kind+"/work", fmt.Sprintf("spec: {selector: {matchLabels: {app: work}}, "+template+"}", "Always"))
		}
		s.Create("CronJob/work", fmt.Sprintf("spec: {schedule: '@yearly', jobTemplate: {spec: {"+template+"}}}", "Never"))
		s.Patch("CronJob/work", "status: {lastScheduleTime: '2020-01-01T00:00:00Z'}", "status")
		s.Create("Node/new", "spec: {unschedulable: true}")
		s.Create("Pod/ready", "{metadata: {labels: {app: ready}}, spec: {nodeName: new, containers: [{name: a, image: a}]}}")
		s.Patch("Pod/ready", "status: {podIP: 10.244.0.2}", "status")
		s.Create("ResourceQuota/web", "spec: {hard: {secrets: 9}}")
		s.Create("Service/db", "spec: {clusterIP: None}")
		s.Create("Endpoints/db", "subsets: [{addresses: [{ip: 10.0.0.1}]}]")
		doomed.Delete("Namespace/" + doomed.Name)
		s.Create("PersistentVolume/disk", objects.Volume("", "1Gi", objects.NFS))
		s.Patch("Node/new", "metadata: {annotations: {volumes.kubernetes.io/controller-managed-attach-detach: 'true'}}")
		s.Create("Pod/disk", "spec: {nodeName: new, containers: [{name: a, image: a}], volumes: [{name: a, "+objects.ISCSI("a")+"}]}")
		p.startStock(append([]string{noElection, "--horizontal-pod-autoscaler-sync-period=1s"}, cluster.PodRanges...)...)
		for _, controller := range cluster.Builtin {
			if !slices.Contains(cluster.Detectable, controller) {
				daemon.AwaitState(p.t, controller, "standby", "")
			} else {
				daemon.AwaitState(p.t, controller, "waiting", "since kube-controller-manager wrote ")
			}
		}
	})
}

// rollOutSet makes a ReplicaSet, and reports whether Reeve wrote anything for it.
func (p plane) rollOutSet() (byReeve bool) {
	p.t.Helper()
	s, mark := p.NewSpace(p.t), p.Mark(p.t)
	s.Create("ReplicaSet/web", workload(5))
	s.Await("ReplicaSet/web", "{.status.replicas}", "5")
	return len(s.Writes(mark)) > 0
}

func TestNeverNone(t *testing.T) {
	t.Parallel()
	p := newPlane(t)
	harness.Must(t, p.InstallRoles(t.Context(), cluster.BuiltinSingleIdentity))
	letGo := p.StockForTheRest(t)
	host := strings.ToLower(harness.Try(os.Hostname()).Must(t))
	stock := p.startStockAndWait("--controllers=" + letGo)
	s := p.NewSpace(t)
	// Without their Nodes, the mirror pods would be collected.
	harness.Must(t, p.SimulateNodes(t.Context(), host, "cp-2", "cp-3"))

	t.Log("Stock's leader has let go, and one of its standbys has not.")
	p.SetMirrorPod(t, host, letGo)
	p.SetMirrorPod(t, "cp-2", letGo)
	p.SetMirrorPod(t, "cp-3", "*")
	full := p.startReeve("--controllers=*,builtin")
	s.Create("Deployment/web", workload(1))
	const halfDone, claim = "has yet to on node cp-3", "!kube-controller-manager runs"
	p.await("why -n "+s.Name+" deployment/web", trouble, "nobody runs deployment-controller", halfDone, claim)
	p.await("doctor", trouble, "error [nobody-runs] nobody runs disruption-controller, replicationcontroller-controller, replicaset-controller", halfDone, claim)
	p.await("status", trouble, "Nobody runs disruption-controller", halfDone, claim)
	p.awaitSeries(full, `reeve_controller_unattended{controller="deployment-controller"} 1`)
	p.SetMirrorPod(t, "cp-3", letGo)
	p.await("status", fine)
	p.await("doctor", fine)

	t.Log("A replica is added from the plain manifest.")
	plain := p.startReeve()
	const differs = "would not run bootstrap-signer-controller, certificatesigningrequest-approving-controller"
	p.await("status", trouble, "The replicas differ", differs)
	p.await("doctor", trouble, "[replicas-differ]", differs)

	t.Log("It is the last one left.")
	full.Stop(t)
	const builtin = "runs replicationcontroller-controller, replicaset-controller, deployment-controller, statefulset-controller"
	p.await("status", trouble, "Nobody "+builtin, "!STALE")
	p.await("doctor", trouble, "nobody "+builtin)
	p.awaitSeries(plain, `reeve_controller_unattended{controller="replicaset-controller"} 1`)

	t.Log("A full one returns, and the other goes.")
	full = p.startReeve("--controllers=*,builtin")
	full.AwaitState(t, "replicaset-controller", "running", "")
	plain.Stop(t)
	p.await("status", fine)

	t.Log("One with the same controllers has other settings.")
	odd := p.startReeve("--controllers=*,builtin", "--terminated-pod-gc-threshold=1")
	p.await("status", trouble, "has another --terminated-pod-gc-threshold")
	odd.Stop(t)

	t.Log("Stock takes one controller back, and dies.")
	for _, node := range []string{host, "cp-2", "cp-3"} {
		p.SetMirrorPod(t, node, strings.Replace(letGo, ",-ttl-controller", "", 1))
	}
	full.Stop(t)
	full = p.startReeve("--controllers=*,builtin,-ttl")
	p.await("status", fine)
	stock.Kill()
	const dead = "runs ttl-controller"
	p.await("status", trouble, "Nobody "+dead, "Lease has expired")
	p.await("doctor", trouble, "nobody "+dead, "Lease has expired")
	p.awaitSeries(full, `reeve_controller_unattended{controller="ttl-controller"} 1`)
}

func TestAStockThatShowsNothingIsMissedByItsWork(t *testing.T) {
	t.Parallel()
	p := newPlane(t)
	harness.Must(t, p.InstallRoles(t.Context(), cluster.BuiltinSingleIdentity))
	stock := p.startStockAndWait(noElection, "--controllers=*,-disruption")
	p.startReeve("--stock-controllers=*,-disruption")
	p.await("status", fine)

	stock.Kill()
	s := p.NewSpace(t)
	s.Create("Deployment/web", workload(1))
	const ignored = "/web has had no answer"
	p.await("status", trouble, "Nobody runs deployment-controller", ignored)
	p.await("doctor", trouble, "error [nobody-runs]", ignored)
	p.await("why -n "+s.Name+" deployment/web", trouble, "nobody runs deployment-controller", ignored)
}
