package inplace

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/staging/status"
	"github.com/reeve-k8s/reeve/staging/stockpod"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const (
	// disabledMetric is registered before flags are parsed.
	disabledMetric = "workqueue_retries_total"
	web            = `spec: {replicas: 3, selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}}`
)

func lease(t *testing.T) *coordinationv1.Lease {
	t.Helper()
	return harness.Try(env.Client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(t.Context(), stockpod.LeaseName, metav1.GetOptions{})).
		Must(t)
}

// showMachine does what a kubelet does for a static pod.
func showMachine(t *testing.T, node, image string, flags []string) {
	t.Helper()
	env.RemoveMirrorPod(t, node)
	pod := cluster.StockMirrorPod(node, flags...)
	pod.Spec.Containers[0].Image = image
	harness.Try(env.Client.CoreV1().Pods(pod.Namespace).Create(t.Context(), pod, metav1.CreateOptions{})).Must(t)
	t.Cleanup(func() { env.RemoveMirrorPod(t, node) })
}

func addNode(t *testing.T, name string) {
	t.Helper()
	harness.Must(t, env.SimulateNodes(t.Context(), name))
}

func podsOf(s harness.Space) []string {
	s.T.Helper()
	return harness.Try(s.ReadAll(s.T.Context(), "Pod", "{.metadata.uid} {.metadata.resourceVersion}")).Must(s.T)
}

func scale(s harness.Space, replicas string) {
	s.T.Helper()
	s.Patch("Deployment/web", "spec: {replicas: "+replicas+"}")
	s.Await("Deployment/web", "{.status.replicas} {.status.availableReplicas}", replicas+" "+replicas)
}

// Two machines: this host, which leads, and another.
func TestSwapAndRollBack(t *testing.T) {
	host := strings.ToLower(harness.Try(os.Hostname()).Must(t))
	addNode(t, host)
	addNode(t, "other")
	flags := slices.Concat(
		cluster.PodRanges,
		cluster.ShortLease,
		[]string{cluster.KubeadmControllers, "--disabled-metrics=" + disabledMetric},
	)
	s, stock := env.NewSpace(t), env.StartStockManager(t, flags...)
	s.Create("Deployment/web", strings.ReplaceAll(web, "\t", "  "))
	s.Create("Service/web", "spec: {selector: {app: web}, ports: [{port: 80}], trafficDistribution: PreferClose}")
	s.Create("Job/once", "spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}")
	scale(s, "3")
	s.Await("Job/once", "{.status.ready}", "1")
	pods := podsOf(s)

	mark := env.Mark(t)
	want(
		t,
		0,
		[]string{env.Program, "try", "--shadow-for=12s", "--shadow-settle=8s", "-"},
		strings.Join(
			kubeadmFlags(t, flags...),
			" ",
		),
		"Shadowing for 12s",
		"garbage-collector-controller",
		"bootstrap-signer-controller",
	)
	reeve := env.StartInPlace(t, flags...)
	reeve.AwaitAll(t, "standby", "")
	wantStocksConfig(t, reeve.Reeve, stock)
	for _, request := range harness.Try(env.RequestsOf(cluster.InPlaceAgent, mark)).Must(t) {
		if !slices.Contains([]string{"get", "list", "watch"}, request.Verb) &&
			!strings.HasSuffix(request.Resource, "reviews") {
			t.Errorf("The trial or the standby wrote: %s", request)
		}
	}
	showMachine(t, host, "kube-controller-manager:v1", kubeadmFlags(t, flags...))
	showMachine(t, "other", "reeve-kube-controller-manager:v1", kubeadmFlags(t, flags...))
	want(t, 0, []string{plugin, "status"}, "", host+" kube-controller-manager leader", "other Reeve standby")
	want(t, 0, []string{plugin, "doctor"}, "", "kube-controller-manager still runs on node "+host)

	stocksMetrics := page(t, stock, "/metrics")
	harness.Must(t, stock.Signal(syscall.SIGTERM))
	showMachine(t, host, "mirror/renamed:v1", kubeadmFlags(t, flags...))
	reeve.AwaitAll(t, "running", "")
	other := env.NewSpace(t)
	other.Await("ConfigMap/kube-root-ca.crt", "{.metadata.managedFields[0].manager}", "kube-controller-manager")
	other.Create("Job/once", "spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}")
	other.Await("Job/once", "{.status.ready}", "1")
	for _, request := range harness.Try(env.RequestsOf(cluster.InPlaceAgent, mark)).Must(t) {
		if request.IsWrite() && request.Namespace == s.Name {
			t.Errorf("The takeover was not silent: %s", request)
		}
	}
	if after := podsOf(s); !slices.Equal(after, pods) {
		t.Errorf("The pods were %v, and are %v", pods, after)
	}
	scale(s, "4")
	wantStocksPages(t, reeve.Reeve, stocksMetrics)
	harness.Eventually(t, func(context.Context) error {
		if report, err := status.FromLease(lease(t)); err != nil || len(report.Ran()) < len(cluster.Builtin)-1 {
			return fmt.Errorf("the report is %+v, %w", report, err)
		}
		return nil
	})
	want(
		t,
		0,
		[]string{plugin, "status"},
		"",
		host+" Reeve leader",
		"Lease kube-system/kube-controller-manager is held by",
	)
	if findings := want(t, 0, []string{plugin, "doctor"}, ""); strings.Contains(findings, "kube-controller-manager") {
		t.Errorf("doctor finds fault with a control plane that is swapped:\n%s", findings)
	}

	// A leader that is killed leaves its report, which nobody may believe once stock has the Lease.
	stock = env.StartStockManager(t, flags...)
	showMachine(t, host, "kube-controller-manager:v1", kubeadmFlags(t, flags...))
	reeve.Kill()
	scale(s, "5")
	if output := want(
		t,
		0,
		[]string{plugin, "status"},
		"",
		host+" kube-controller-manager leader",
	); strings.Contains(
		output,
		"runs Reeve",
	) {
		t.Errorf("status takes stock for Reeve:\n%s", output)
	}

	// One that stops leaves none.
	reeve = env.StartInPlace(t, flags...)
	stock.Kill()
	reeve.AwaitAll(t, "running", "")
	reeve.Stop(t)
	if _, err := status.FromLease(lease(t)); err == nil || lease(t).Labels[status.Label] != "" {
		t.Errorf("The released Lease still has a report: %v", lease(t).ObjectMeta)
	}
}

// Stock's identity cannot get a Node's Lease, which the controller reads before it marks the Node.
func TestASilentNodeIsMarkedAndABadValueFailsOneController(t *testing.T) {
	s := env.NewSpace(t)
	s.Create("Node/silent", "{}")
	t.Cleanup(func() {
		harness.Try(env.Kubectl(context.WithoutCancel(t.Context()), "", "delete", "node", "silent")).Must(t)
	})
	reeve := env.StartInPlace(t, "--controllers=nodelifecycle,nodeipam", "--allocate-node-cidrs", "--leader-elect=false",
		"--node-monitor-period=200ms", "--node-startup-grace-period=1s", "--node-monitor-grace-period=1h")
	s.Await("Node/silent", `{.status.conditions[?(@.type=="Ready")].status}`, "Unknown")
	reeve.AwaitState(t, "node-ipam-controller", "failing", "needs --cluster-cidr")
	page(t, reeve.Reeve, "/healthz/node-ipam-controller") // or the kubelet would restart all the others
}

// The leader's mirror pod has stock's name and flags, but stock is not there to run what Reeve cannot.
func TestWhyKnowsThatTheMirrorPodIsReeves(t *testing.T) {
	flags := slices.Concat(cluster.ShortLease, []string{"--controllers=namespace", "--namespace-sync-period=0"})
	s, reeve := env.NewSpace(t), env.StartInPlace(t, flags...)
	showMachine(
		t,
		strings.ToLower(harness.Try(os.Hostname()).Must(t)),
		"reeve-kube-controller-manager:v1",
		kubeadmFlags(t, flags...),
	)
	s.Run("", "delete", "namespace", s.Name, "--wait=false")
	reeve.AwaitState(t, "namespace-controller", "failing", "--namespace-sync-period")
	harness.Eventually(t, func(context.Context) error {
		output, _ := run(t, "", plugin, "why", "namespace/"+s.Name)
		if !strings.Contains(strings.Join(strings.Fields(output), " "), "Reeve's namespace-controller is failing") {
			return fmt.Errorf("why prints:\n%s", output)
		}
		return nil
	})
}

// The steps of docs/swap.md, "From running beside stock".
func TestMovingFromBesideStock(t *testing.T) {
	addNode(t, "worker")
	const addOn, shared = "plant-controller", "disruption-controller"
	printed := want(
		t,
		0,
		[]string{plugin, "manifests", "--controllers=" + addOn + "," + shared, "--use-service-account-credentials=false"},
		"",
	)
	env.Apply(t, printed)
	beside := env.Start(t, "--controllers="+addOn+","+shared, "--leader-elect-retry-period=500ms")
	beside.MayBeRefused = true // until the authorizer has seen the roles
	beside.AwaitAll(t, "running", "")

	env.Apply(t, want(t, 0, []string{plugin, "manifests", "--in-place", "--controllers=" + addOn}, ""))
	reeve := env.StartInPlace(
		t,
		slices.Concat(cluster.ShortLease, []string{"--controllers=*", "--controllers=" + addOn})...)
	reeve.AwaitState(t, "deployment-controller", "running", "")
	s, mark := env.NewSpace(t), env.Mark(t)
	s.Create("Plant/shop", "spec: {image: app, host: shop.example.com, replicas: 1}")
	s.Create("PodDisruptionBudget/shop", "spec: {selector: {}, minAvailable: 1}")
	s.Await("PodDisruptionBudget/shop", "{.status.currentHealthy}", "1")
	for _, controller := range []string{addOn, shared} {
		harness.Must(
			t,
			reeve.CheckState(
				t.Context(),
				controller,
				"waiting",
				"the holder of Lease kube-system/reeve-controller-manager runs it",
			),
		)
	}
	for _, request := range harness.Try(env.RequestsOf(cluster.InPlaceAgent, mark)).Must(t) {
		if request.IsWrite() &&
			(strings.HasSuffix(request.UserAgent, " "+addOn) || strings.HasSuffix(request.UserAgent, " "+shared)) {
			t.Errorf("There were two writers: %s", request)
		}
	}

	beside.Stop(t)
	harness.Try(env.Kubectl(t.Context(), "", "-n", "kube-system", "delete", "lease", "reeve-controller-manager")).Must(t)
	s.Patch("Plant/shop", "spec: {replicas: 2}")
	s.Await("PodDisruptionBudget/shop", "{.status.currentHealthy}", "2")
	harness.Eventually(t, func(context.Context) error {
		if output, code := run(t, "", plugin, "doctor"); code != 0 || strings.Contains(output, "rights") {
			return fmt.Errorf("doctor exits with %d:\n%s", code, output)
		}
		return nil
	})
}
