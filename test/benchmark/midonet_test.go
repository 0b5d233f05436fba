package benchmark

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const (
	midoNetPods = 50
	// changeBudget is the MidoNet requests that it may take to replace one backend, in a Service of any size.
	changeBudget = 60
)

// midoNetBench is an idle daemon with one Node. Its MidoNet is the model, which answers at once.
type midoNetBench struct {
	harness.Space
	server *fakemidonet.Server
}

func BenchmarkMidoNet(b *testing.B) {
	env := newRig(b).Env
	harness.InstallCRDs(b, env.Cluster, harness.Try(env.ReeveCRDs()).Must(b))
	m := midoNetBench{Space: env.NewSpace(b), server: fakemidonet.Start()}
	b.Cleanup(m.server.Close)
	m.server.With(func(t *fakemidonet.Topology) { t.SetHost(uuid.NewString(), "node", true) })
	m.Create("Node/node", "{spec: {podCIDR: 10.1.0.0/16}, status: {addresses: [{type: InternalIP, address: 192.0.2.1}]}}")
	env.Start(b, "--controllers=midonet", "--midonet-api-url="+m.server.URL, "--midonet-resync-period=1h", "--leader-elect-retry-period=500ms")
	harness.Space{Env: env, T: b, Name: "default"}.Await("Translation/node.4.node", "{.status.conditions[0].status}", "True")
	m.awaitQuiet()

	latencies := m.timeBindings()
	idle := m.costOfIdleUpdates()
	small, _ := m.replaceBackend("small", 10)
	large, took := m.replaceBackend("large", 1000)

	p95 := percentile(latencies, 95)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(latencies, 50).Seconds()*1000, "bind-median-ms")
	b.ReportMetric(p95.Seconds()*1000, "bind-p95-ms")
	b.ReportMetric(float64(idle), "requests/idle-updates")
	b.ReportMetric(float64(small), "requests/change-of-10")
	b.ReportMetric(float64(large), "requests/change-of-1000")
	b.ReportMetric(took.Seconds()*1000, "ms/change-of-1000")
	if p95 > 100*time.Millisecond || idle > 0 || max(small, large) > changeBudget {
		b.Errorf("A target is missed: 95%% bound within %s, %d requests for idle updates, %d and %d for one backend", p95, idle, small, large)
	}
}

// midoNetRequests leaves out the list of hosts, which is read on a timer.
func (m midoNetBench) midoNetRequests(mark int) int {
	return len(slices.DeleteFunc(m.server.RequestsSince(mark), func(r fakemidonet.Request) bool { return r.Path == "/hosts" }))
}

// awaitQuiet waits until Reeve neither writes nor calls MidoNet.
func (m midoNetBench) awaitQuiet() {
	mark, auditMark := m.server.Mark(), m.Mark(m.T)
	awaitStill(func() int { return m.midoNetRequests(mark) + len(m.WritesSince(m.T, auditMark, "")) })
}

// timeBindings times each pod from before its creation until MidoNet has bound its port.
func (m midoNetBench) timeBindings() (latencies []time.Duration) {
	bound := make(chan time.Time, midoNetPods)
	m.server.AfterEachWrite(func(request fakemidonet.Request, _ *fakemidonet.Topology) {
		if strings.HasPrefix(request.Path, "/hosts/") {
			bound <- time.Now()
		}
	})
	defer m.server.AfterEachWrite(nil)
	for i := range midoNetPods {
		start := time.Now()
		m.Create(fmt.Sprint("Pod/p", i), "spec: {nodeName: node, containers: [{name: a, image: a}]}")
		// A binding that MidoNet refused would never be Applied.
		m.Await(fmt.Sprint("Translation/pod.4.p", i), "{.status.conditions[0].status}", "True")
		latencies = append(latencies, (<-bound).Sub(start))
		if len(bound) > 0 {
			m.T.Fatal("A binding took more than one request")
		}
	}
	return latencies
}

// costOfIdleUpdates counts the requests to both servers that follow a change of every pod's readiness.
func (m midoNetBench) costOfIdleUpdates() int {
	m.awaitQuiet()
	mark, auditMark := m.server.Mark(), m.Mark(m.T)
	for i := range midoNetPods {
		m.Patch(fmt.Sprint("Pod/p", i), "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}", "status")
	}
	m.awaitQuiet()
	requests := slices.DeleteFunc(harness.Try(m.RequestsSince(auditMark)).Must(m.T), func(r cluster.Request) bool {
		return r.Resource == "leases" || r.Resource == "" || r.Verb == "watch" // the election, discovery and the caches run on timers
	})
	return len(requests) + m.midoNetRequests(mark)
}

// replaceBackend makes a Service, swaps one of its backends, and returns the MidoNet requests and the time that this took.
func (m midoNetBench) replaceBackend(name string, size int) (requests int, took time.Duration) {
	m.Create("Service/"+name, "spec: {ports: [{port: 80}]}")
	service := netip.MustParseAddrPort(m.Read("Service/"+name, "{.spec.clusterIP}") + ":80")
	address, endpoints := netip.MustParseAddr("10.1.1.0"), []string{}
	for range size {
		address = address.Next()
		endpoints = append(endpoints, fmt.Sprintf("{addresses: [%s]}", address))
	}
	m.Create("EndpointSlice/"+name, fmt.Sprintf(
		"{metadata: {labels: {kubernetes.io/service-name: %s}}, addressType: IPv4, ports: [{port: 80}], endpoints: [%s]}", name, strings.Join(endpoints, ", ")))
	wantBackends := func(last netip.Addr) {
		m.awaitQuiet()
		harness.Eventually(m.T, func(context.Context) error {
			return m.server.Check(func(t *fakemidonet.Topology) error {
				reached, err := t.Connect(last, service, fakemidonet.TCP)
				if err == nil && (len(reached) != size || reached[size-1].Addr() != last) {
					return fmt.Errorf("%d backends are reached, the last being %s", len(reached), reached[len(reached)-1])
				}
				return err
			})
		})
	}
	wantBackends(address)

	mark, start := m.server.Mark(), time.Now()
	m.server.AfterEachWrite(func(fakemidonet.Request, *fakemidonet.Topology) { took = time.Since(start) })
	m.Patch("EndpointSlice/"+name, fmt.Sprintf("[{op: replace, path: /endpoints/0/addresses/0, value: %s}]", address.Next()))
	wantBackends(address.Next())
	m.server.AfterEachWrite(nil)
	return m.midoNetRequests(mark), took
}
