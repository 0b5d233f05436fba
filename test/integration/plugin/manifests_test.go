package plugin

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const tokenControllers = "serviceaccount-token-controller legacy-serviceaccount-token-cleaner-controller bootstrap-signer-controller token-cleaner-controller"

// exclusive are rights, each with the only controllers that may have it. It owes nothing to the manifests' labels.
var exclusive = map[authorizationv1.ResourceAttributes]string{
	{Verb: "update", Group: "policy", Resource: "poddisruptionbudgets", Subresource: "status"}:                                  "disruption-controller",
	{Verb: "list", Group: "operator.fhivemind.io", Resource: "plants"}:                                                          "plant-controller",
	{Verb: "list", Group: "agones.dev", Resource: "gameservers"}:                                                                "gameserver-ingress-controller",
	{Verb: "create", Resource: "pods", Subresource: "eviction"}:                                                                 "node-repair-controller",
	{Verb: "patch", Group: "midonet.org", Resource: "translations", Subresource: "status"}:                                      "midonet-pusher-controller",
	{Verb: "list", Group: "networking.k8s.io", Resource: "networkpolicies"}:                                                     "midonet-pod-controller",
	{Verb: "create", Resource: "pods"}:                                                                                          "replicaset-controller replicationcontroller-controller statefulset-controller daemonset-controller job-controller persistentvolume-binder-controller",
	{Verb: "create", Group: "apps", Resource: "replicasets"}:                                                                    "deployment-controller",
	{Verb: "create", Resource: "endpoints"}:                                                                                     "endpoints-controller",
	{Verb: "create", Group: "discovery.k8s.io", Resource: "endpointslices"}:                                                     "endpointslice-controller endpointslice-mirroring-controller",
	{Verb: "create", Resource: "serviceaccounts"}:                                                                               "serviceaccount-controller",
	{Verb: "create", Resource: "configmaps"}:                                                                                    "root-ca-certificate-publisher-controller",
	{Verb: "list", Group: "coordination.k8s.io", Resource: "leases", Namespace: "kube-node-lease"}:                              "node-lifecycle-controller",
	{Verb: "patch", Resource: "nodes", Subresource: "status"}:                                                                   "node-lifecycle-controller taint-eviction-controller node-ipam-controller persistentvolume-attach-detach-controller",
	{Verb: "create", Resource: "serviceaccounts", Subresource: "token", Namespace: "kube-system", Name: "namespace-controller"}: "namespace-controller",
	{Verb: "update", Group: "apps", Resource: "deployments", Subresource: "scale"}:                                              "horizontal-pod-autoscaler-controller",
	{Verb: "list", Resource: "secrets"}:                                                                                         "serviceaccount-token-controller legacy-serviceaccount-token-cleaner-controller",
	{Verb: "get", Resource: "secrets", Namespace: "kube-system"}:                                                                tokenControllers,
	{Verb: "list", Resource: "secrets", Namespace: "kube-system"}:                                                               tokenControllers,
	{Verb: "update", Resource: "secrets"}:                                                                                       "serviceaccount-token-controller",
	{Verb: "escalate", Group: "rbac.authorization.k8s.io", Resource: "clusterroles"}:                                            "",
}

func TestEachControllerNeedsOnlyItsOwnRoles(t *testing.T) {
	midoNet := fakemidonet.Start()
	defer midoNet.Close()
	t.Cleanup(func() { forgetTranslations(t) })
	all := decode[doctorReport](t, reeve(t, "doctor -o json --uninstall --controllers=*,builtin")).Controllers
	if len(all) < len(cluster.Builtin) {
		t.Fatalf("The controllers are %q", all)
	}
	for _, controller := range all {
		t.Run(controller, func(t *testing.T) {
			install(t, "--controllers="+controller)
			// A request that is refused fails the test when the daemon stops.
			flags := slices.Concat([]string{"--controllers=" + controller, "--midonet-api-url=" + midoNet.URL}, cluster.PodRanges, env.KeyFlags())
			start(t, nil, flags...).AwaitState(t, controller, "running", "")
			for right, owners := range exclusive {
				if right.Resource == "leases" && harness.Try(env.AtLeast(37)).Must(t) {
					owners += " taint-eviction-controller node-ipam-controller" // the role of their common account has it
				}
				if allowed := harness.Try(env.Allowed(t.Context(), cluster.ReeveUser, right)).Must(t); allowed != slices.Contains(strings.Fields(owners), controller) {
					t.Errorf("%s %s/%s is allowed: %t", right.Verb, right.Resource, right.Subresource, allowed)
				}
			}
		})
	}
}

func forgetTranslations(tb testing.TB) {
	tb.Helper()
	ctx, translations := context.WithoutCancel(tb.Context()), env.Dynamic.Resource(midonetv1.Resource)
	for _, t := range harness.Try(translations.List(ctx, metav1.ListOptions{})).Must(tb).Items {
		client := translations.Namespace(t.GetNamespace())
		harness.Try(client.Patch(ctx, t.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})).Must(tb)
		_ = client.Delete(ctx, t.GetName(), metav1.DeleteOptions{}) // one that was being deleted has gone already
	}
}

func setStock(tb testing.TB, node string, flags ...string) {
	tb.Helper()
	env.RemoveMirrorPod(tb, node)
	harness.Try(env.Client.CoreV1().Pods(metav1.NamespaceSystem).Create(tb.Context(), cluster.StockMirrorPod(node, flags...), metav1.CreateOptions{})).Must(tb)
	tb.Cleanup(func() { env.RemoveMirrorPod(tb, node) })
}

// TestSwitchingFromStock follows what the plugin prints, from the first check to the hand-back.
func TestSwitchingFromStock(t *testing.T) {
	const chosen = " --controllers=nodeipam,nodelifecycle,root-ca-cert-publisher --use-service-account-credentials"
	reeve(t, "manifests --from-stock").want(t, noAnswer, "has no mirror pod")
	settings := []string{"--allocate-node-cidrs", "--cluster-cidr", "10.7.0.0/16", "--node-monitor-grace-period=1h", "--root-ca-file=" + env.CAFile(), "--terminated-pod-gc-threshold=9"}
	setStock(t, "cp-1", append(settings, "--controllers=*,bootstrapsigner,-service-lb-controller")...)
	await(t, "doctor"+chosen, trouble, "[stock-still-runs]", "Leave it so until", "[flag-needed]", "--cluster-cidr=10.7.0.0/16", "[rights-missing] rights are missing for the daemon", "ServiceAccount node-controller")

	install(t, chosen)
	const newFlag = "--controllers=*,bootstrapsigner,-service-lb-controller,-node-lifecycle-controller,-node-ipam-controller,-root-ca-certificate-publisher-controller"
	printed := reeve(t, "manifests --static-pod --from-stock -o json"+chosen).want(t, fine, "on node cp-1: "+newFlag, "!terminated-pod-gc-threshold")
	kubectl(t, printed.stdout, "create --dry-run=server -f -")
	// The pod's own flags, but for its credentials, which are files of a control-plane machine.
	flags := slices.DeleteFunc(decode[corev1.Pod](t, printed).Spec.Containers[0].Command[1:], func(flag string) bool { return strings.Contains(flag, "kubeconfig=") })
	daemon := start(t, nil, append(flags, cluster.Undeclared)...)
	await(t, "status", trouble, "node-ipam-controller waiting", "kube-controller-manager runs it on node cp-1")

	setStock(t, "cp-1", append(settings, newFlag)...)
	daemon.AwaitAll(t, "running", "")
	s := env.NewSpace(t)
	createNode(s, s.Name)
	s.Await("Node/"+s.Name, "{.spec.podCIDR}", "10.7.0.0/24")
	s.Await("ConfigMap/kube-root-ca.crt", "{.data.ca\\.crt}", string(harness.Try(os.ReadFile(filepath.Clean(env.CAFile()))).Must(t)))
	await(t, "doctor", fine, "Found no problem, for 3 controllers")
	await(t, "status", fine)
	reeve(t, "manifests --from-stock --controllers=builtin").want(t, fine,
		"--controllers=builtin,-certificatesigningrequest-signing-controller,-serviceaccount-token-controller,-token-cleaner-controller --use-service-account-credentials", "!stay off")

	setStock(t, "cp-2", "--node-monitor-grace-period=40s", newFlag)
	await(t, "doctor", trouble, `[flag-differs] --node-monitor-grace-period is "40s" in kube-controller-manager on node cp-2, and "1h0m0s" in Reeve`, "!on node cp-1")
	reeve(t, "manifests --from-stock"+chosen).want(t, noAnswer, "make them agree first")
	await(t, "doctor --uninstall", trouble, "[hand-back] kube-controller-manager on node cp-1", "set --controllers=*,bootstrapsigner,-service-lb-controller error")

	env.RemoveMirrorPod(t, "cp-1")
	env.RemoveMirrorPod(t, "cp-2")
	await(t, "doctor --uninstall", trouble, "[hand-back] Reeve runs node-lifecycle-controller")
	daemon.Stop(t)
	await(t, "status", trouble, "is STALE: it was released", "(stale)")
	await(t, "doctor", trouble, "[no-leader]")
}

func TestTheDeployment(t *testing.T) {
	reeve(t, "manifests --deployment --controllers=*,builtin,-podgc").want(t, noAnswer, "a Deployment cannot run replicaset-controller, deployment-controller", "!kind:")
	t.Cleanup(func() { kubectl(t, "", "-n kube-system delete deployment,pdb reeve-controller-manager") })
	install(t, "--deployment --image=example.com/reeve:1 -o json -- -v=2")
	have := kubectl(t, "", "-n kube-system get deployment reeve-controller-manager -o jsonpath={..image}{..command}")
	if want := `example.com/reeve:1["reeve-controller-manager","--controllers=*,-builtin","-v=2"]`; have != want {
		t.Errorf("want %s, have %s", want, have)
	}
	await(t, "doctor --controllers=*,-builtin --daemon-user=system:serviceaccount:kube-system:reeve-controller-manager", trouble, "!rights-missing", "!check-failed")
}
