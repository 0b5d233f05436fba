package plugin

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/staging/stockpod"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// ownFlags are those that both programs have, and that must differ or are carried over in another way.
var ownFlags = sets.New(
	"enable-garbage-collector", // false is how stock lets the collector go
	"kubeconfig",
	"authentication-kubeconfig",
	"authorization-kubeconfig",
	"master",
	"secure-port",
	"cert-dir",
	"controllers",
	"use-service-account-credentials",
	"leader-elect",
	"leader-elect-resource-lock",
	"leader-elect-resource-name",
	"leader-elect-resource-namespace",
	"help",
	"version",
	// These need a feature gate that the daemon does not have.
	"log-json-info-buffer-size",
	"log-json-split-stream",
	"log-text-info-buffer-size",
	"log-text-split-stream",
)

func TestEveryFlagOfStocksThatReeveHasIsCarriedOver(t *testing.T) {
	flagsOf := func(help string) sets.Set[string] {
		flags := sets.New[string]()
		for _, match := range regexp.MustCompile(`(?m)^ {2,6}(?:-\w, )?--([\w-]+)`).FindAllStringSubmatch(help, -1) {
			flags.Insert(match[1])
		}
		return flags
	}
	stockHelp := run(t, filepath.Join(env.Programs, stockpod.Program), "--help").stdout
	shared := flagsOf(stockHelp).Intersection(flagsOf(run(t, env.Program, "--help").stdout)).Difference(ownFlags)
	if shared.Len() < 50 {
		t.Fatalf("The two programs share only %v", sets.List(shared))
	}
	var given []string
	for flag := range shared {
		// A default is not carried over.
		given = append(given, "--"+flag+"="+cmp.Or(map[string]string{"enable-dynamic-provisioning": "0"}[flag], "1"))
	}
	setStock(t, "cp-1", given...)
	printed := decode[corev1.Pod](
		t,
		reeve(t, "manifests --controllers=builtin --from-stock --static-pod -o json").want(t, fine),
	)
	if dropped := sets.New(given...).Delete(printed.Spec.Containers[0].Command...); dropped.Len() > 0 {
		t.Errorf("It drops %v", sets.List(dropped))
	}

	for _, name := range (stockpod.Evidence{Expired: true}).Unattended(stockpod.Duties{Covered: func(string) bool { return false }})[0].Controllers {
		if !regexp.MustCompile(`All controllers:.* ` + name + `\b`).MatchString(stockHelp) {
			t.Errorf("Stock has no %s", name)
		}
	}
}

func TestWhatStockHasOffStaysOff(t *testing.T) {
	const chosen = " --from-stock --controllers=*,builtin"
	hardening := []string{
		"--bind-address=127.0.0.1",
		"--profiling=false",
		"--tls-min-version=VersionTLS13",
		"--use-service-account-credentials",
	}
	setStock(t, "cp-1", append(hardening, "--controllers=*,-taint-eviction-controller")...)
	install(t, chosen)
	printed := reeve(
		t,
		"manifests --static-pod -o json"+chosen,
	).want(t, fine, append(hardening, "stay off, as in kube-controller-manager: taint-eviction-controller.")...)
	setStock(t, "cp-1", append(hardening, regexp.MustCompile(`(?m)--controllers=\S+$`).FindString(printed.stderr))...)

	flags := slices.DeleteFunc(
		decode[corev1.Pod](t, printed).Spec.Containers[0].Command[1:],
		func(flag string) bool { return strings.Contains(flag, "kubeconfig=") },
	)
	daemon := start(t, nil, append(flags, cluster.Undeclared)...)
	daemon.AwaitState(t, "replicaset-controller", "running", "")
	daemon.AwaitState(t, "taint-eviction-controller", "disabled", "")
	await(t, "status", fine)
}

func TestTheUpgradeCommandKeepsTheRights(t *testing.T) {
	page := string(harness.Try(os.ReadFile("../../../docs/switching.md")).Must(t))
	upgrade := regexp.MustCompile("(?s)## Versions and upgrades\n.*?```sh\n(.*?)```").FindStringSubmatch(page)[1]
	const bindings = "get clusterrolebindings,rolebindings -A -o jsonpath={range.items[*]}{.metadata.name}{.subjects}{end}"
	for _, installed := range []string{"--controllers=*,builtin", "--controllers=*,builtin --use-service-account-credentials", "--controllers=replicaset --use-service-account-credentials"} {
		t.Run(installed, func(t *testing.T) {
			install(t, installed)
			before := kubectl(t, "", bindings)
			// As if the new release had changed this role.
			kubectl(t, "", "delete clusterrole reeve:replicaset-controller:read")
			run(t, "sh", "-c", upgrade).want(t, 0, "reeve:replicaset-controller:read serverside-applied")
			if after := kubectl(t, "", bindings); after != before {
				t.Errorf("The bindings were\n%s\nand are\n%s", before, after)
			}
		})
	}
}

func TestAControllerWithoutItsAccount(t *testing.T) {
	const account, controller = "-n kube-system delete serviceaccount namespace-controller", "namespace-controller"
	install(t, "--controllers=namespace")
	kubectl(t, "", account)
	daemon := start(t, nil, "--controllers=namespace")
	daemon.MayBeRefused = true
	const mend = "kubectl -n kube-system create serviceaccount namespace-controller"
	daemon.AwaitState(t, controller, "failing", mend)
	await(t, "status", trouble, mend)
	run(t, "sh", "-c", mend).want(t, 0)
	daemon.AwaitState(t, controller, "running", "")
	daemon.Stop(t)

	t.Log("With the service account controller's rights, the daemon may make it.")
	install(t, "--controllers=serviceaccount")
	kubectl(t, "", account)
	start(t, nil, "--controllers=namespace")
	s := env.NewSpace(t)
	s.Delete("Namespace/" + s.Name)
	s.Await("Namespace/"+s.Name, "", harness.Absent)
}

// TestTheReadmesCommands runs them on a cluster like kubeadm's, with only the role that the README names.
func TestTheReadmesCommands(t *testing.T) {
	t.Parallel()
	readme := string(harness.Try(os.ReadFile("../../../README.md")).Must(t))
	role := regexp.MustCompile(`\(((?:\w+/)+reader\.yaml)\)`).FindStringSubmatch(readme)[1]
	commands := regexp.MustCompile("(?s)```sh\n(reeve-controller-manager --shadow.*?)```").FindStringSubmatch(readme)[1]

	p := newPlane(t)
	kubeadm := []string{
		"--controllers=*,bootstrapsigner,tokencleaner",
		"--allocate-node-cidrs=true",
		"--cluster-cidr=10.244.0.0/16",
		"--node-cidr-mask-size=26",
	}
	p.startStockAndWait(kubeadm...)
	pod := cluster.StockMirrorPod(
		"cp-1",
		append(kubeadm, "--root-ca-file=/etc/kubernetes/pki/ca.crt", "--use-service-account-credentials=true")...)
	harness.Must(t, p.SimulateNodes(t.Context(), "cp-1"))
	harness.Try(p.Client.CoreV1().Pods(pod.Namespace).Create(t.Context(), pod, metav1.CreateOptions{})).Must(t)
	s := p.NewSpace(t)
	s.Create("Deployment/web", workload(2))
	s.Create("Service/web", "spec: {selector: {app: web}, ports: [{port: 80}]}")
	s.Create("PodDisruptionBudget/web", "spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}")
	s.Await("PodDisruptionBudget/web", "{.status.currentHealthy}", "2")
	s.Await("Node/cp-1", "{.spec.podCIDR}", "10.244.0.0/26")
	harness.InstallCRDs(t, p.Cluster, harness.Try(p.ReeveCRDs()).Must(t), objects.GameServer.CRD())

	s.Run("", "apply", "-f", role)
	s.Run("", "create", "clusterrolebinding", "reader", "--clusterrole=reeve:reader", "--user=reader")
	harness.Must(
		t,
		p.AwaitAllowed(t.Context(), "reader", authorizationv1.ResourceAttributes{Verb: "list", Resource: "nodes"}),
	)
	kubeconfig := harness.Try(p.WriteKubeconfig(p.URL(), "reader")).Must(t)
	mark := p.Mark(t)
	midoNet := fakemidonet.Start()
	defer midoNet.Close()
	addOns := harness.Try(p.StartProcess(env.Program, "--kubeconfig="+kubeconfig, "--shadow=*,-disruption", "--midonet-api-url="+midoNet.URL,
		"--shadow-for=12s", "--shadow-settle=4s")).
		Must(t)
	defer addOns.Kill()
	// Only the time is cut.
	script := "export KUBECONFIG=" + kubeconfig + "\n" + strings.Replace(
		commands,
		"--shadow-for=10m",
		"--shadow-for=12s --shadow-settle=4s",
		1,
	)
	run(
		t,
		"sh",
		"-ec",
		script,
	).want(t, fine, "No disagreement stands.", "!not compared", "Reeve is not installed", "Found no problem", "!unchecked")

	// The role serves for the add-ons too. Nobody runs MidoNet's controllers here, so they disagree.
	if code, log := addOns.ExitCode(), addOns.Log(); code != 2 || strings.Contains(log, "not compared") ||
		!strings.Contains(log, "DISAGREES midonet-") {
		t.Errorf("The status of the add-ons' shadow is %d:\n%s", code, addOns.Tail(60))
	}

	for _, program := range []string{cluster.ReeveUser, "kubectl-reeve"} {
		for _, request := range harness.Try(p.RequestsOf(program, mark)).Must(t) {
			if request.IsWrite() || request.Code == http.StatusForbidden {
				t.Errorf("It sent %s", request)
			}
		}
	}
	ask := "why --kubeconfig=" + kubeconfig
	reeve(t, ask+" -n "+s.Name).want(t, fine, "Nothing is stuck", "Secrets are left out")
	// This API server publishes no endpoint for itself.
	reeve(t, ask+" -A").want(t, trouble, "1. service default/kubernetes", "with 1 root cause", "!Not seen")
}
