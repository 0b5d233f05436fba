package midonet

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func trafficFollowsReadiness(w world) {
	service := w.addService("web", httpPort)
	w.Create("EndpointSlice/more", sliceFields("web"))
	w.setBackends("more", "10.1.0.5", "10.2.0.5")
	w.Patch("EndpointSlice/web", `endpoints: [{addresses: [10.1.0.5]}, {addresses: [10.1.0.6], conditions: {ready: true}},
		{addresses: [10.1.0.7], conditions: {ready: false, serving: false}}, {addresses: [10.2.0.8], conditions: {ready: false, serving: true, terminating: true}}]`)
	w.awaitBackends(service, "10.1.0.5", "10.1.0.6", "10.2.0.5")

	w.Delete("EndpointSlice/more")
	w.Patch("EndpointSlice/web", "[{op: remove, path: /endpoints/0}, {op: remove, path: /endpoints/0}]")
	w.awaitBackends(service, "10.2.0.8")

	// The slice does not change, so only the Service can wake the endpoints.
	w.Patch("Service/web", "spec: {ports: [{name: renamed, port: 80}]}")
	w.awaitBackends(service)
	w.awaitMidoNet(holds("/chains/"+id("ServicePort", w.Name+"/web/http"), false))
	w.Patch("Service/web", "spec: {ports: [{name: http, port: 81}]}")
	w.awaitBackends(netip.AddrPortFrom(service.Addr(), 81), "10.2.0.8")

	w.Delete("Service/web")
	w.awaitCount("", 0)
}

func unsupportedPartsAreNamed(w world) {
	service := w.addService("web", "type: LoadBalancer, sessionAffinity: ClientIP, ports: [{name: http, port: 80}, {name: s, port: 9, protocol: SCTP}, {name: dns, port: 80, protocol: UDP}]")
	w.Patch("EndpointSlice/web", "ports: [{name: http, port: 8080}, {name: s, port: 9, protocol: SCTP}, {name: dns, port: 53, protocol: UDP}]")
	w.setBackends("web", "10.2.0.5")
	w.Create("EndpointSlice/six", "{metadata: {labels: {kubernetes.io/service-name: web}}, addressType: IPv6, ports: [{name: http, port: 8080}], endpoints: [{addresses: ['fd00::5']}]}")
	w.awaitBackends(service, "10.2.0.5")
	w.awaitMidoNet(func(m *fakemidonet.Topology) error {
		if reached, err := m.Connect(netip.MustParseAddr(client), service, fakemidonet.UDP); fmt.Sprint(reached) != "[10.2.0.5:53]" {
			return fmt.Errorf("UDP reaches %v: %w", reached, err)
		}
		return nil
	})
	for _, cause := range []string{"9/SCTP", "load balancer addresses", "sessionAffinity"} {
		w.AwaitEvent("Service/web", "Warning", "MidoNetUnsupported", cause)
	}
	w.Run("{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, spec: {podSelector: {}}}", "create", "-f", "-")
	w.AwaitEvent("NetworkPolicy/deny", "Warning", "MidoNetUnsupported", "no effect")
	w.in("kube-system").AwaitEvent("Translation/midonet-global.4.cluster-router", "Normal", "MidoNetUnsupported", "no uplink")
}

// allowed is the set of backends that may get new connections just now.
type allowed struct {
	world
	backends sets.Set[string]
}

// guard fails the test if, after any one write, a connection to service is
// dropped, is not translated back, or arrives where it may not.
func (w world) guard(service netip.AddrPort, backends ...string) *allowed {
	a := &allowed{world: w, backends: sets.New(backends...)}
	w.midonet.AfterEachWrite(func(request fakemidonet.Request, m *fakemidonet.Topology) {
		for _, from := range append(sets.List(a.backends), client) {
			reached, err := m.Connect(netip.MustParseAddr(from), service, fakemidonet.TCP)
			if err != nil || slices.ContainsFunc(reached, func(backend netip.AddrPort) bool { return !a.backends.Has(backend.Addr().String()) }) {
				w.T.Errorf("After %s, %s reaches %v, of %v: %v", request, from, reached, sets.List(a.backends), err)
			}
		}
	})
	w.T.Cleanup(func() { w.midonet.AfterEachWrite(nil) })
	return a
}

func (a *allowed) change(backends ...string) {
	a.midonet.With(func(*fakemidonet.Topology) { a.backends.Insert(backends...) })
	a.setBackends("web", backends...)
}

// settle forbids the former backends from the moment that only the new ones are used.
func (a *allowed) settle(service netip.AddrPort, backends ...string) {
	a.T.Helper()
	a.awaitBackends(service, backends...)
	a.awaitCount("endpoints-balancer.", 1)
	a.awaitBackends(service, backends...)
	a.midonet.With(func(*fakemidonet.Topology) { a.backends = sets.New(backends...) })
}

func TestRollingUpdate(t *testing.T) {
	w := newWorld(t)
	w.start()
	w.addNode(1)
	w.addNode(2)
	service, current := w.addService("web", httpPort), []string{"10.1.0.11", "10.1.0.12", "10.2.0.13"}
	w.setBackends("web", current...)
	w.awaitBackends(service, current...)
	guard := w.guard(service, current...)

	for _, next := range []string{"10.2.0.21", "10.2.0.22", "10.2.0.23"} {
		current = append(slices.Clone(current[1:]), next)
		guard.change(current...)
		guard.settle(service, current...)
	}

	// Back and forth, faster than the pusher, between sets with nothing in common.
	for i := range 6 {
		guard.change("10.1.0.31", "10.1.0.32")
		if i%2 == 0 {
			w.awaitBackends(service, "10.1.0.31", "10.1.0.32")
		}
		guard.change(current...)
	}
	guard.settle(service, current...)

	// While the successor cannot be finished, its predecessor carries the traffic.
	portChain := "/chains/" + id("ServicePort", w.Name+"/web/http") + "/rules"
	w.midonet.Inject(func(request fakemidonet.Request) (fault fakemidonet.Fault) {
		if request.Method == http.MethodPost && request.Path == portChain {
			fault.Code = http.StatusServiceUnavailable
		}
		return fault
	})
	guard.change("10.1.0.41")
	balancer := hashedName("endpoints-balancer", fmt.Sprintf("web/http/%s/%s", service.Addr(), sha1Hex("10.1.0.41:8080,")[:16]))
	w.Await("Translation/"+balancer, reason, "Unavailable")
	guard.change("10.1.0.42")
	w.Await("Translation/"+balancer, uid, harness.Absent)
	w.Await("Translation/"+hashedName("endpoints-hairpin", fmt.Sprintf("web/%s/10.1.0.42", service.Addr())), reason, applied)
	harness.Must(t, w.midonet.Check(func(m *fakemidonet.Topology) error { return reaches(m, service, current...) }))
	w.midonet.Inject(nil)
	guard.settle(service, "10.1.0.42")
	w.awaitCount("endpoints-hairpin.", 1)
}
