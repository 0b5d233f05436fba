// Package midonet tests the MidoNet controllers in the real daemon, on a real
// API server with its garbage collector, under the shipped roles. MidoNet itself
// is the model in test/internal/fakemidonet.
package midonet

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const (
	pusher = "midonet-pusher-controller"

	uid     = "{.metadata.uid}"
	reason  = `{.status.conditions[0].reason}`
	applied = "Applied"
)

var (
	env harness.Env

	prepareCluster = sync.OnceValue(func() error {
		crds, err := env.ReeveCRDs()
		if err == nil {
			err = env.InstallCRDs(context.Background(), crds)
		}
		if err == nil {
			_, err = env.StartStock("--controllers=garbage-collector-controller", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=500")
		}
		return err
	})
)

func TestMain(m *testing.M) { harness.Main(m, &env, cluster.ServiceAccounts) }

// world is one MidoNet, and a namespace of the cluster. The cluster is emptied
// when the test that made the world ends.
type world struct {
	harness.Space
	midonet *fakemidonet.Server
}

func newWorld(t *testing.T) world {
	t.Helper()
	harness.Must(t, prepareCluster())
	w := world{Space: env.NewSpace(t), midonet: fakemidonet.Start()}
	t.Cleanup(w.midonet.Close)
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		harness.Try(env.Kubectl(ctx, "", "delete", "pods,services,endpoints,endpointslices,networkpolicies,nodes", "--all-namespaces",
			"--field-selector=metadata.name!=kubernetes", "--force", "--wait=false")).Must(t)
		harness.Must(t, cluster.Await(ctx, harness.Timeout, dropTranslations))
	})
	return w
}

func dropTranslations(ctx context.Context) error {
	all, err := listTranslations(ctx)
	for _, t := range all {
		client := translationsIn(t.Namespace)
		// The collector is at work too, and the next round shows what is left.
		_, _ = client.Patch(ctx, t.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		_ = client.Delete(ctx, t.Name, metav1.DeleteOptions{})
		err = errors.New("some Translations are left")
	}
	return err
}

func translationsIn(namespace string) dynamic.ResourceInterface {
	return env.Dynamic.Resource(midonetv1.Resource).Namespace(namespace)
}

func listTranslations(ctx context.Context) ([]midonetv1.Translation, error) {
	list, err := translationsIn(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var typed midonetv1.TranslationList
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(list.UnstructuredContent(), &typed)
	return typed.Items, err
}

// in returns the world as seen from a namespace that exists.
func (w world) in(namespace string) world {
	w.Name = namespace
	return w
}

func (w world) flags(more ...string) []string {
	return append([]string{
		"--use-service-account-credentials", "--controllers=midonet", "--leader-elect-retry-period=250ms", "--midonet-api-url=" + w.midonet.URL,
	}, more...)
}

func (w world) start(flags ...string) *harness.Daemon {
	w.T.Helper()
	daemon := w.Start(w.T, w.flags(flags...)...)
	daemon.AwaitState(w.T, pusher, "running", "")
	return daemon
}

// each runs tests side by side, each in a namespace of its own.
func (w world) each(t *testing.T, tests map[string]func(world)) {
	t.Helper()
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(world{Space: env.NewSpace(t), midonet: w.midonet})
		})
	}
}

// Node n is node<n>, at 192.0.2.<n>, with the pods 10.<n>.0.0/24.
func nodeName(n int) string { return fmt.Sprint("node", n) }
func hostID(n int) string   { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

func (w world) setHost(id, name string, alive bool) {
	w.midonet.With(func(m *fakemidonet.Topology) { m.SetHost(id, name, alive) })
}

func nodeFields(n int, annotations string) string {
	return fmt.Sprintf("{metadata: {annotations: {%s}}, spec: {podCIDR: 10.%d.0.0/24}, status: {addresses: [{type: InternalIP, address: 192.0.2.%[2]d}]}}", annotations, n)
}

// addNode leaves the Node to the annotator, and waits for its bridge.
func (w world) addNode(n int) {
	w.T.Helper()
	w.setHost(hostID(n), nodeName(n), true)
	w.Create("Node/"+nodeName(n), nodeFields(n, ""))
	w.in("default").Await("Translation/node.4."+nodeName(n), reason, applied)
}

func (w world) annotate(object, annotations string) {
	w.T.Helper()
	w.Patch(object, "metadata: {annotations: {"+annotations+"}}")
}

func (w world) addPod(name string, node int) {
	w.T.Helper()
	w.Create("Pod/"+name, "spec: {nodeName: "+nodeName(node)+", terminationGracePeriodSeconds: 0, containers: [{name: a, image: a}]}")
}

// plug plays the CNI plugin and the kubelet.
func (w world) plug(pod, mac, ip string) {
	w.T.Helper()
	w.annotate("Pod/"+pod, fmt.Sprintf("midonet.org/mac-address: %q", mac))
	w.Patch("Pod/"+pod, fmt.Sprintf("status: {phase: Running, podIP: %s, podIPs: [{ip: %[1]s}]}", ip), "status")
}

// addService makes a Service whose port http is 80, with an empty slice of its name.
func (w world) addService(name, spec string) netip.AddrPort {
	w.T.Helper()
	w.Create("Service/"+name, "spec: {"+spec+"}")
	w.Create("EndpointSlice/"+name, sliceFields(name))
	return netip.MustParseAddrPort(w.Read("Service/"+name, "{.spec.clusterIP}") + ":80")
}

const httpPort = "ports: [{name: http, port: 80}]"

func sliceFields(service string) string {
	return "{metadata: {labels: {kubernetes.io/service-name: " + service + "}}, addressType: IPv4, ports: [{name: http, port: 8080}], endpoints: []}"
}

func (w world) setBackends(slice string, addresses ...string) {
	w.T.Helper()
	var endpoints []string
	for _, address := range addresses {
		endpoints = append(endpoints, "{addresses: ["+address+"]}")
	}
	w.Patch("EndpointSlice/"+slice, "endpoints: ["+strings.Join(endpoints, ", ")+"]")
}

// client is a pod's address on Node 1.
const client = "10.1.0.200"

// reaches returns an error unless the client, and each backend itself, reaches
// exactly these backends, which are sorted, on port 8080.
func reaches(m *fakemidonet.Topology, service netip.AddrPort, backends ...string) error {
	for _, from := range append([]string{client}, backends...) {
		reached, err := m.Connect(netip.MustParseAddr(from), service, fakemidonet.TCP)
		if len(backends) == 0 && errors.Is(err, fakemidonet.ErrUnreachable) {
			return nil
		} else if err != nil {
			return err
		}
		var have []string
		for _, backend := range reached {
			have = append(have, strings.TrimSuffix(backend.String(), ":8080"))
		}
		if diff := cmp.Diff(backends, have); diff != "" {
			return fmt.Errorf("from %s, %s leads to (-want +have):\n%s", from, service, diff)
		}
	}
	return nil
}

func (w world) awaitMidoNet(check func(*fakemidonet.Topology) error) {
	w.T.Helper()
	harness.Eventually(w.T, func(context.Context) error { return w.midonet.Check(check) })
}

func (w world) awaitBackends(service netip.AddrPort, backends ...string) {
	w.T.Helper()
	w.awaitMidoNet(func(m *fakemidonet.Topology) error { return reaches(m, service, backends...) })
}

// isBound returns an error unless a pod's port is on a Node's bridge, and bound on host.
func (w world) isBound(pod string, node int, host string) func(*fakemidonet.Topology) error {
	return func(m *fakemidonet.Topology) error {
		if port := m.BoundPort(host, podInterface(w.Name, pod)); port["deviceId"] != id("Node", nodeName(node)) {
			return fmt.Errorf("the interface of %s on host %s has the port %v", pod, host, port)
		}
		return nil
	}
}

func holds(path string, want bool) func(*fakemidonet.Topology) error {
	return func(m *fakemidonet.Topology) error {
		if have := m.Get(path); (have != nil) != want {
			return fmt.Errorf("%s is %v", path, have)
		}
		return nil
	}
}

// operate changes MidoNet behind Reeve's back.
func (w world) operate(method, path, body string) {
	w.T.Helper()
	harness.Must(w.T, w.midonet.Check(func(m *fakemidonet.Topology) error { return m.Do(method, path, body) }))
}

func (w world) dump() (dump map[string]string) {
	w.midonet.With(func(m *fakemidonet.Topology) { dump = m.Dump() })
	return dump
}

// awaitCount waits until the namespace has so many Translations with a prefix, all applied.
func (w world) awaitCount(prefix string, want int) {
	w.T.Helper()
	harness.Eventually(w.T, func(ctx context.Context) error {
		all, err := listTranslations(ctx)
		var names []string
		for _, t := range all {
			if t.Namespace == w.Name && strings.HasPrefix(t.Name, prefix) {
				if names = append(names, t.Name); !t.IsApplied() {
					return fmt.Errorf("%s has %+v", t.Name, t.Status.Conditions)
				}
			}
		}
		if err == nil && len(names) != want {
			return fmt.Errorf("want %d of %s, have %q", want, prefix, names)
		}
		return err
	})
}
