package clusterwide

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/differential"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

type (
	step = differential.Step
	side = differential.Side
	// facts describes each object, by its name.
	facts    = map[string]string
	scenario = differential.Scenario[facts]
)

// Each manager answers the same histories, and then gets the other's cluster.
func TestBesideStock(t *testing.T) {
	other := &harness.Env{Cluster: harness.StartCluster(t), Program: env.Program}
	harness.Must(t, prepare(t.Context(), other.Cluster))
	// Both sign with one CA, so that the certificates can be equal.
	flagsFor := func(e *harness.Env) []string {
		return append(env.KeyFlags(), "--service-account-private-key-file="+e.AccountKeyFile(), "--cluster-signing-duration=48h", mirrorLimit)
	}
	startStock := func(e *harness.Env) *cluster.Process {
		stock := harness.Try(e.StartStock(append(flagsFor(e), "--controllers="+strings.Join(ungated, ","), "--leader-elect=false", "--kube-api-qps=1000")...)).Must(t)
		t.Cleanup(func() {
			if stock.Kill(); t.Failed() {
				t.Logf("The end of stock's log:\n%s", stock.Tail(30))
			}
		})
		return stock
	}
	stock, reeve := startStock(other), start(t, &env, ungated, flagsFor(&env)...)
	showWork(other.NewSpace(t))

	if !t.Run("histories", func(t *testing.T) {
		shadow := env.StartShadow(t, other.Cluster, ungated, mirrorLimit)
		t.Cleanup(func() { shadow.WantAgreement(t) })
		for name, s := range map[string]scenario{
			"certificates": {History: newRequestHistory, Observe: observeRequests},
			"quota":        {History: newQuotaHistory, Nudge: nudgeQuotas, Observe: observeQuotas},
			"aggregation":  {History: newRoleHistory, Observe: observeRoles},
			"policies":     {History: newPolicyHistory, Observe: observePolicies},
			"mirroring":    {History: newEndpointsHistory, Observe: observeMirrors},
			"tokens":       {History: newTokenHistory, Observe: observeTokens},
			"bootstrap":    {History: newBootstrapHistory, Nudge: nudgeClusterInfo, Observe: observeBootstrap, Alone: true},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				s.Histories = 1
				s.Run(t, env.Cluster, other.Cluster)
			})
		}
	}) {
		return
	}
	stock.Kill()
	reeve.Stop(t)

	t.Log("Reeve takes over, and stock takes back.")
	before := versions(t, &env)
	startStock(&env)
	harness.Must(t, other.InstallRoles(t.Context(), cluster.BuiltinServiceAccounts))
	mark, probe := other.Mark(t), other.NewSpace(t)
	start(t, other, ungated, flagsFor(other)...)
	showWork(probe)
	other.LetLeaderRun(t)
	for _, write := range other.WritesSince(t, mark, "") {
		if write.Namespace != probe.Name && write.Name != probe.Name {
			t.Errorf("Reeve wrote at the takeover: %s", write)
		}
	}
	probe = env.NewSpace(t)
	showWork(probe)
	after := slices.DeleteFunc(versions(t, &env), func(object string) bool { return strings.Contains(object, probe.Name) })
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("Stock wrote at the hand-back (-before +after):\n%s", diff)
	}
}

// showWork waits until a manager's controllers have started, of which stock's for quota is the last.
func showWork(s harness.Space) {
	s.T.Helper()
	s.Create("ResourceQuota/probe", "spec: {hard: {secrets: 9}}")
	s.Await("ResourceQuota/probe", "{.status.used.secrets}", "0")
	s.Create("ServiceAccount/probe", "{}")
	s.Create("Secret/probe", objects.TokenSecret("probe", ""))
	s.Create(csrKind+"/"+s.Name, objects.ClientCSR("kubernetes.io/kube-apiserver-client-kubelet"))
	awaitField(s, "Secret/probe", "{.data.token}")
	awaitField(s, csrKind+"/"+s.Name, "{.status.certificate}")
}

func versions(t *testing.T, e *harness.Env) []string {
	t.Helper()
	all := strings.Fields(harness.Try(e.Kubectl(t.Context(), "", "get", "--all-namespaces",
		"resourcequotas,clusterroles,validatingadmissionpolicies,csr,secrets,serviceaccounts,configmaps,endpointslices",
		"-o", "jsonpath={range .items[*]}{.kind}/{.metadata.namespace}/{.metadata.name}@{.metadata.resourceVersion}:{.ports[0].port} {end}")).Must(t))
	// Stock 1.34 takes nil ports to differ from none, and so rewrites such a slice whoever has made it.
	return slices.DeleteFunc(all, func(object string) bool {
		return !newerRelease && strings.HasPrefix(object, "EndpointSlice/") && strings.HasSuffix(object, ":")
	})
}

// locate takes "Kind/name" or "Kind/namespace/name", in which "$NS" stands for the side's namespace.
func locate(on side, object string) (client dynamic.ResourceInterface, kind, name string) {
	kind, name, _ = strings.Cut(strings.ReplaceAll(object, "$NS", on.Namespace), "/")
	if namespace, rest, elsewhere := strings.Cut(name, "/"); elsewhere {
		on.Namespace, name = namespace, rest
	}
	if kind == widget.Kind {
		return on.Dynamic.Resource(widget.Resource()).Namespace(on.Namespace), kind, name
	}
	return harness.Space{Env: &harness.Env{Cluster: on.Cluster}, Name: on.Namespace}.Resource(kind), kind, name
}

func create(object, fields string) step {
	return step{Description: "create " + object + " " + fields, Apply: func(ctx context.Context, on side) error {
		client, kind, name := locate(on, object)
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(strings.ReplaceAll(fields, "$NS", on.Namespace)), &obj.Object); err != nil {
			return err
		}
		if obj.SetAPIVersion(harness.ResourceOf(kind).GroupVersion().String()); kind == widget.Kind {
			obj.SetAPIVersion(widget.APIVersion())
		}
		obj.SetKind(kind)
		obj.SetName(name)
		_, err := client.Create(ctx, obj, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
		return err
	}}
}

func patch(object, fields string, subresource ...string) step {
	return step{Description: fmt.Sprint("patch ", object, " ", fields), Apply: func(ctx context.Context, on side) error {
		client, _, name := locate(on, object)
		body, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(fields, "$NS", on.Namespace)))
		if err == nil {
			_, err = client.Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{}, subresource...)
		}
		return err
	}}
}

func remove(object string) step {
	return step{Description: "delete " + object, Apply: func(ctx context.Context, on side) error {
		client, _, name := locate(on, object)
		return client.Delete(ctx, name, metav1.DeleteOptions{})
	}}
}

// unless has a step succeed on an error that a history can expect. If only one side gives it, the sides differ afterwards.
func unless(expected func(error) bool, s step) step {
	return step{Description: s.Description, Apply: func(ctx context.Context, on side) error {
		if err := s.Apply(ctx, on); !expected(err) {
			return err
		}
		return nil
	}}
}

// awaitField returns a field once it is set.
func awaitField(s harness.Space, object, field string) (value string) {
	s.T.Helper()
	harness.Eventually(s.T, func(context.Context) error {
		if value = s.Read(object, field); value == "" || value == harness.Absent {
			return fmt.Errorf("%s has no %s", object, field)
		}
		return nil
	})
	return value
}
