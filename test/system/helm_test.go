//go:build system

package system

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/system/internal/manual"
)

const daemonAccount = "system:serviceaccount:kube-system:reeve-controller-manager"

// TestHelm follows docs/helm.md beside the real kube-controller-manager, on a cluster with none of Reeve's roles.
func TestHelm(t *testing.T) {
	t.Parallel()
	e := &harness.Env{Cluster: harness.StartCluster(t), Program: env.Program}
	t.Cleanup(harness.Try(e.StartStock("--controllers=clusterrole-aggregation,serviceaccount-token")).Must(t).Kill)
	page := manual.Read(t, root, "helm.md")
	run := func(script string) {
		t.Helper()
		t.Logf("%s\n%s", script, shell(t, root, script, append(kubectlFor(t, e), "IMAGE=example.com/reeve", "TAG=1")...))
	}

	run(page.Commands("Install"))
	s := e.NewSpace(t)
	if have := s.Run("", "get", "crds", "-o", "name"); strings.Count(have, "/") != 1 || !strings.Contains(have, "/plants.") {
		t.Errorf("The CRDs are %s", have)
	}
	daemon := startAsDeployed(t, e)
	daemon.AwaitState(t, "plant-controller", "running", "")
	s.ApplyExample("plant.yaml")
	s.Await("Deployment/shop", "{.spec.replicas}", "2")
	evict := authorizationv1.ResourceAttributes{Verb: "create", Resource: "pods", Subresource: "eviction"}
	if harness.Try(e.Allowed(t.Context(), daemonAccount, evict)).Must(t) {
		t.Error("The daemon has node repair's rights.")
	}
	checkPlantRoles(s)

	for _, plural := range []string{"podmonitors", "prometheusrules"} {
		harness.InstallCRDs(t, e.Cluster, harness.Try(e.PrometheusOperatorCRD(t.Context(), plural)).Must(t))
	}
	run(page.Commands("Monitor"))
	checkOperatorObjects(s, daemon, readFile(t, "build/monitoring/alerts.yaml"))
	daemon.Stop(t)

	run("TAG=2\n" + page.Commands("Upgrade"))
	s.Want("Deployment/kube-system/reeve-controller-manager", "{..image}", "example.com/reeve:2")

	t.Log("With all its controllers, the chart gives what the plain manifests do.")
	run(`helm upgrade reeve build/chart --namespace kube-system --set image.repository="$IMAGE" --set 'controllers={*}'
		kubectl diff --server-side -f build/manifests/crds
		kubectl diff --server-side -k build/manifests/rbac/single-identity`)
	harness.Must(t, e.AwaitAllowed(t.Context(), daemonAccount, evict))
	daemon = startAsDeployed(t, e)
	daemon.AwaitState(t, "node-repair-controller", "running", "")
	daemon.Stop(t)

	run(page.Commands("Uninstall"))
	s.Want("Plant/shop", "{.spec.replicas}{.metadata.deletionTimestamp}", "2")
	if left := s.Run("", "get", "crds", "-o", "jsonpath={..deletionTimestamp}"); left != "" {
		t.Errorf("CRDs are being deleted, since %s", left)
	}
	if left := s.Run("", "get", "-A", "-o", "name", "clusterroles,clusterrolebindings,roles,rolebindings,deployments,secrets"); strings.Contains(left, "/reeve") {
		t.Errorf("Some of Reeve is left among:\n%s", left)
	}
	run(page.Commands("Install"))
	page.WantFollowed()
}

// startAsDeployed starts the daemon with the Deployment's flags and a token of its account, since the cluster has no kubelet.
func startAsDeployed(t *testing.T, e *harness.Env) *harness.Daemon {
	t.Helper()
	pod := harness.Try(e.Client.AppsV1().Deployments(metav1.NamespaceSystem).Get(t.Context(), cluster.ReeveUser, metav1.GetOptions{})).Must(t).Spec.Template.Spec
	token := harness.Try(e.Kubectl(t.Context(), "", "-n", metav1.NamespaceSystem, "create", "token", pod.ServiceAccountName)).Must(t)
	config, file := harness.Try(clientcmd.LoadFromFile(e.Kubeconfig)).Must(t), filepath.Join(t.TempDir(), "kubeconfig")
	for user := range config.AuthInfos {
		config.AuthInfos[user] = &clientcmdapi.AuthInfo{Token: strings.TrimSpace(token)}
	}
	harness.Must(t, clientcmd.WriteToFile(*config, file))
	return e.Start(t, append(pod.Containers[0].Command[1:],
		"--kubeconfig="+file, "--authentication-kubeconfig="+file, "--authorization-kubeconfig="+file, cluster.Undeclared)...)
}

// checkPlantRoles binds Kubernetes' own roles, and asks what each may do.
func checkPlantRoles(s harness.Space) {
	s.T.Helper()
	may := func(user, verb, group, resource string) bool {
		resource, subresource, _ := strings.Cut(resource, "/")
		return harness.Try(s.Allowed(s.T.Context(), user, authorizationv1.ResourceAttributes{
			Namespace: s.Name, Verb: verb, Group: group, Resource: resource, Subresource: subresource,
		})).Must(s.T)
	}
	const group, reads, writes = "operator.fhivemind.io", "get plants, watch plants", ", create plants, patch plants, delete plants, patch plants/scale"
	for role, want := range map[string]string{"view": reads, "edit": reads + writes, "admin": reads + writes} {
		s.Run("", "create", "rolebinding", role, "--clusterrole="+role, "--user="+role)
		harness.Eventually(s.T, func(context.Context) error {
			have := slices.DeleteFunc(strings.Split(reads+writes+", patch plants/status, update plants/status, update plants/finalizers", ", "), func(right string) bool {
				verb, resource, _ := strings.Cut(right, " ")
				return !may(role, verb, group, resource)
			})
			if strings.Join(have, ", ") != want {
				return fmt.Errorf("%s may %q", role, have)
			}
			return nil
		})
	}

	// Whatever the controller makes for an editor, the editor could have made. cert-manager grants Certificates itself.
	for _, rule := range harness.Try(s.Client.RbacV1().ClusterRoles().Get(s.T.Context(), "reeve:plant-controller:write", metav1.GetOptions{})).Must(s.T).Rules {
		for _, resource := range rule.Resources {
			if slices.Contains(rule.Verbs, "create") && resource != "events" && resource != "certificates" && !may("edit", "create", rule.APIGroups[0], resource) {
				s.T.Errorf("A Plant lets an editor create %s", resource)
			}
		}
	}
}

// checkOperatorObjects does by hand what the Prometheus Operator would do with them.
func checkOperatorObjects(s harness.Space, daemon *harness.Daemon, alerts string) {
	s.T.Helper()
	read := func(kind, path string) string {
		return s.Run("", "-n", metav1.NamespaceSystem, "get", kind, "-l", "release=prometheus", "-o", "jsonpath={.items[0].spec"+path+"}")
	}
	var stored, shipped map[string]any
	harness.Must(s.T, json.Unmarshal([]byte(read("prometheusrules", "")), &stored))
	harness.Must(s.T, yaml.Unmarshal([]byte(alerts), &shipped))
	if diff := cmp.Diff(shipped, stored); diff != "" {
		s.T.Errorf("The PrometheusRule differs from alerts.yaml:\n%s", diff)
	}

	const deployment = "Deployment/kube-system/reeve-controller-manager"
	s.Want(deployment, "{.spec.template.metadata.labels.component}", read("podmonitors", ".selector.matchLabels.component"))
	s.Want(deployment, "{..ports[0].name}", read("podmonitors", ".podMetricsEndpoints[0].port"))
	secret, key := read("podmonitors", "..credentials.name"), read("podmonitors", "..credentials.key")
	harness.Eventually(s.T, func(ctx context.Context) error {
		token := harness.Try(s.Client.CoreV1().Secrets(metav1.NamespaceSystem).Get(ctx, secret, metav1.GetOptions{})).Must(s.T).Data[key]
		config := rest.AnonymousClientConfig(s.Config)
		config.BearerToken = string(token)
		code, body, err := daemon.GetAs(ctx, harness.Try(rest.HTTPClientFor(config)).Must(s.T), "/metrics")
		if err == nil && (code != http.StatusOK || !regexp.MustCompile(`(?m)^reeve_build_info\{go_version="go1[^"]+",version="[^"]+"\} 1$`).MatchString(body)) {
			return fmt.Errorf("/metrics answered %d, without reeve_build_info: %.200s", code, body)
		}
		return err
	})
}

func TestHelmValues(t *testing.T) {
	t.Parallel()
	const plants, pusher, repairs = "reeve:plant-controller:write", "reeve:midonet-pusher-controller:write", "reeve:node-repair-controller:write"
	// A text after ! must be absent.
	for values, texts := range map[string][]string{
		`{}`: {"--controllers=*,-builtin\n", plants, pusher, repairs, "!reeve:disruption", "!kind: PodMonitor", "!kind: PrometheusRule"},
		`{controllers: " Plant-Controller, disruption\r\n"}`:        {"--controllers=plant-controller,disruption\n", plants, "reeve:disruption-controller:write", "!" + pusher},
		`{controllers: [midonet-pusher-controller, -midonet, "*"]}`: {pusher, repairs, "!reeve:midonet-pod"},
		`{crds: false, monitoring: {prometheusRule: true}}`:         {"!kind: CustomResourceDefinition", "kind: PrometheusRule", "!kind: PodMonitor"},
		`{resources: {limits: {memory: 1Gi}}, extraArgs: [--v=2]}`:  {"memory: 1Gi", "memory: 128Mi", "- --v=2"},
		`{serviceAccountAnnotations: {a: b}, nodeSelector: {c: d}}`: {" a: b\n", " c: d\n", "kubernetes.io/os: linux"},
		`{controllers: [builtin]}`:                                  {`cannot run "builtin"`},
		`{controllers: [plants]}`:                                   {`cannot run "plants". It has disruption-controller,`},
		`{controllers: [-midonet]}`:                                 {"turns every controller off"},
		`{controllers: [disruption, -disruption-controller]}`:       {"both on and off"},
		`{extraArgs: ["--controllers=*"]}`:                          {"would not match the roles"},
		`{controler: [midonet]}`:                                    {"controler", "!kind:"},
		`{image: {repository: " "}}`:                                {"image.repository: name the registry"},
	} {
		cmd := exec.CommandContext(t.Context(), "helm", "template", filepath.Join(root, "build", "chart"), "--values=-")
		if cmd.Stdin = strings.NewReader(values); !strings.Contains(values, "image") {
			cmd.Args = append(cmd.Args, "--set=image.repository=example.com/reeve")
		}
		out, _ := cmd.CombinedOutput() // the texts tell a refusal from a success
		for _, text := range texts {
			if text, absent := strings.CutPrefix(text, "!"); strings.Contains(string(out), text) == absent {
				t.Errorf("%s: %q should be there: %t\n%.500s", values, text, !absent, out)
			}
		}
	}
}
