package midonet

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const historyNodes = 3

// history changes a cluster at random, and keeps its own account of it.
type history struct {
	world
	random   *rand.Rand
	nodes    map[int]*nodeState
	pods     map[string]*podState
	services map[string]*serviceState
}

type (
	nodeState struct{ host, tunnelIP string }
	podState  struct {
		node    int
		mac, ip string
	}
	serviceState struct {
		address  netip.AddrPort
		ports    []tcpPort
		backends []string
	}
)

// TestRandomHistories plays the history of $SEED, and of the $HISTORIES-1 seeds after it.
func TestRandomHistories(t *testing.T) {
	first := harness.Setting(t, "SEED", 1)
	for seed := first; seed < first+harness.Setting(t, "HISTORIES", 1); seed++ {
		t.Run(fmt.Sprint("SEED=", seed), func(t *testing.T) { playHistory(t, seed) })
	}
}

func playHistory(t *testing.T, seed uint64) {
	t.Helper()
	h := &history{
		world: newWorld(t), random: rand.New(rand.NewPCG(seed, 0)),
		nodes: map[int]*nodeState{}, pods: map[string]*podState{}, services: map[string]*serviceState{},
	}
	h.midonet.With(registerHosts)
	for n := 1; n <= historyNodes; n++ {
		h.makeNode(n)
	}

	// Each daemon mends what the last one left, and is then killed in the middle of a write.
	const rounds = 3
	for round := range rounds {
		daemon := h.Start(t, h.flags("--leader-elect=false")...)
		h.injectFaults(daemon, 0)
		h.change(10)
		harness.Eventually(t, h.check)
		if round < rounds-1 {
			h.injectFaults(daemon, 1+h.random.IntN(30))
			h.change(20)
			daemon.Kill()
		}
	}
}

func registerHosts(m *fakemidonet.Topology) {
	for n := 1; n <= historyNodes; n++ {
		m.SetHost(hostID(n), "a", true)
		m.SetHost(hostID(10+n), "b", true)
	}
}

// injectFaults spoils some requests, and kills the daemon as its fatal write arrives. They count from 1.
func (h *history) injectFaults(daemon *harness.Daemon, fatal int) {
	luck, writes := rand.New(rand.NewPCG(h.random.Uint64(), 0)), 0
	faults := []fakemidonet.Fault{{LoseReply: true}, {LoseReply: true}, {Code: http.StatusServiceUnavailable}, {Code: http.StatusConflict}, {Code: http.StatusInternalServerError}}
	h.midonet.Inject(func(request fakemidonet.Request) fakemidonet.Fault {
		odds := 50 // a pass makes many reads, and all must succeed
		if request.IsWrite() {
			if odds, writes = 6, writes+1; writes == fatal {
				daemon.Kill()
			}
		}
		if luck.IntN(odds) == 0 {
			return harness.Pick(luck, faults...)
		}
		return fakemidonet.Fault{}
	})
}

func (h *history) change(times int) {
	for range times {
		harness.Pick(h.random, h.changeNode, h.changePod, h.changePod, h.changeService, h.changeService, h.changeService)()
	}
}

func (h *history) nodeAnnotations(n int) string {
	h.nodes[n] = &nodeState{host: hostID(harness.Pick(h.random, n, n, 10+n)), tunnelIP: fmt.Sprintf("198.51.%d.%d", n, 1+h.random.IntN(3))}
	return fmt.Sprintf("midonet.org/host-id: %s, midonet.org/tunnel-zone-id: '', midonet.org/tunnel-endpoint-ip: %s", h.nodes[n].host, h.nodes[n].tunnelIP)
}

func (h *history) makeNode(n int) { h.Create("Node/"+nodeName(n), nodeFields(n, h.nodeAnnotations(n))) }

func (h *history) changeNode() {
	if n := 1 + h.random.IntN(historyNodes); h.random.IntN(4) == 0 {
		h.Delete("Node/" + nodeName(n))
		h.makeNode(n)
	} else {
		h.annotate("Node/"+nodeName(n), h.nodeAnnotations(n))
	}
}

func (h *history) changePod() {
	name := fmt.Sprint("pod", h.random.IntN(5))
	switch pod := h.pods[name]; {
	case pod == nil:
		h.pods[name] = &podState{node: 1 + h.random.IntN(historyNodes)}
		h.addPod(name, h.pods[name].node)
	case h.random.IntN(3) == 0:
		h.Delete("Pod/" + name)
		delete(h.pods, name)
	default:
		last := 10*int(name[3]-'0') + 10 + h.random.IntN(2)
		pod.mac, pod.ip = fmt.Sprintf("0a:58:0a:00:00:%02x", last), fmt.Sprintf("10.%d.0.%d", pod.node, last)
		h.plug(name, pod.mac, pod.ip)
	}
}

func (h *history) changeService() {
	name := fmt.Sprint("service", h.random.IntN(3))
	switch service, dice := h.services[name], h.random.IntN(12); {
	case service == nil:
		h.services[name] = &serviceState{address: h.addService(name, httpPort), ports: []tcpPort{{"http", 80}}}
	case dice == 0:
		h.Delete("Service/" + name)
		h.Delete("EndpointSlice/" + name)
		delete(h.services, name)
	case dice < 5:
		extra := tcpPort{harness.Pick(h.random, "a", "b"), 81 + h.random.IntN(2)}
		service.ports = []tcpPort{{"http", 80}, extra}
		h.Patch("Service/"+name, fmt.Sprintf("spec: {ports: [{name: http, port: 80}, {name: %s, port: %d}]}", extra.name, extra.number))
	default:
		service.backends = slices.DeleteFunc([]string{"10.1.0.101", "10.1.0.102", "10.2.0.103", "10.3.0.104"}, func(string) bool { return h.random.IntN(2) == 0 })
		h.setBackends(name, service.backends...)
	}
}

// check returns an error unless the Translations are those of the account, MidoNet
// is what they would make of a fresh one, and each Service reaches its backends.
func (h *history) check(ctx context.Context) error {
	want, wantEndpoints := originalGlobals(), 1 // the hairpin chain of the Service kubernetes
	maps.Copy(want, originalAPIService())
	for n, node := range h.nodes {
		maps.Copy(want, originalNode(n, node.host, node.tunnelIP, ""))
	}
	for name, pod := range h.pods {
		maps.Copy(want, originalPod(h.Name, name, pod.node, h.nodes[pod.node].host, pod.mac, pod.ip))
	}
	for name, service := range h.services {
		maps.Copy(want, originalService(h.Name, name, service.address.Addr().String(), service.ports...))
		wantEndpoints += 1 + len(service.backends) + min(len(service.backends), 1)
	}

	all, err := listTranslations(ctx)
	if err != nil {
		return err
	}
	have, lists := translations{}, [][]resource{}
	for _, t := range all {
		if !t.IsApplied() {
			return fmt.Errorf("%s has %+v", t.Name, t.Status.Conditions)
		}
		if lists = append(lists, t.Resources); !strings.HasPrefix(t.Name, "endpoints-") {
			have[t.Name] = t.Resources
		}
	}
	if diff := cmp.Diff(want, have); diff != "" || len(all)-len(have) != wantEndpoints {
		return fmt.Errorf("%d Translations of endpoints, for %d. The others (-want +have):\n%s", len(all)-len(have), wantEndpoints, diff)
	}
	fresh := fakemidonet.NewTopology()
	registerHosts(fresh)
	if err := postAll(fresh, lists); err != nil {
		return err
	}
	return h.midonet.Check(func(m *fakemidonet.Topology) error {
		if diff := cmp.Diff(fresh.Dump(), m.Dump()); diff != "" {
			return fmt.Errorf("MidoNet (-want +have):\n%s", diff)
		}
		for _, service := range h.services {
			if err := reaches(m, service.address, service.backends...); err != nil {
				return err
			}
		}
		return nil
	})
}
