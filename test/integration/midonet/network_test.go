package midonet

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func TestNetwork(t *testing.T) {
	w := newWorld(t)
	w.start()
	w.addNode(1)
	w.addNode(2)
	w.each(t, map[string]func(world){
		"traffic follows readiness":            trafficFollowsReadiness,
		"unsupported parts are named":          unsupportedPartsAreNamed,
		"a pod's life":                         podLife,
		"a pod waits for its Node's host":      podWaitsForHost,
		"a bad host-id deletes nothing":        badHostID,
		"a pasted host-id moves nothing":       pastedHostID,
		"a reinstalled host takes over":        reinstalledHost,
		"the id of a new host is not replaced": newHostIsKept,
		"a tunnel address changes":             tunnelAddressChanges,
		"bad Nodes are told":                   badNodes,
		"long names are shortened":             longNames,
		"edits of a Translation reach MidoNet": editsReachMidoNet,
		"Translations wait for each other":     dependencies,
		"a long wait is told":                  longWait,
		"a shared resource outlives one owner": sharedResource,
		"bad Translations are told":            badTranslations,
	})
}

func podLife(w world) {
	w.addPod("web-0", 1)
	w.awaitMidoNet(w.isBound("web-0", 1, hostID(1)))
	w.plug("web-0", " 0A:58:0A:01:00:05\n", "10.1.0.5")
	arp := "/bridges/" + id("Node", "node1") + "/arp_table/10.1.0.5_0a-58-0a-01-00-05"
	w.awaitMidoNet(holds(arp, true))
	w.AwaitEvent("Pod/web-0", "Normal", "TranslationCreated", "pod.4.web-0")
	w.annotate("Pod/web-0", "midonet.org/mac-address: nonsense")
	w.AwaitEvent("Pod/web-0", "Warning", "TranslationFailed", `"nonsense" is not an Ethernet address`)
	w.awaitCount("pod", 3)

	// A StatefulSet makes the pod again, elsewhere, while the old Translation lingers.
	w.Patch("Translation/pod.4.web-0", "[{op: add, path: /metadata/finalizers/-, value: example.com/slow}]")
	w.Delete("Pod/web-0")
	w.addPod("web-0", 2)
	w.Await("Translation/pod.4.web-0", "{.metadata.finalizers}", `["example.com/slow"]`)
	w.Patch("Translation/pod.4.web-0", "metadata: {finalizers: null}")
	w.awaitMidoNet(w.isBound("web-0", 2, hostID(2)))
	w.awaitMidoNet(holds(arp, false))

	first := w.Read("Translation/pod.4.web-0", uid)
	w.Delete("Translation/pod.4.web-0")
	w.awaitCount("pod", 1)
	if w.Read("Translation/pod.4.web-0", uid) == first {
		w.T.Error("The deleted Translation is still there")
	}
	harness.Must(w.T, w.midonet.Check(w.isBound("web-0", 2, hostID(2))))

	w.Patch("Pod/web-0", "status: {phase: Succeeded}", "status")
	w.awaitMidoNet(holds("/ports/"+id("Pod", w.Name+"/web-0"), false))
}

func podWaitsForHost(w world) {
	w.addPod("early", 3)
	w.AwaitEvent("Pod/early", "Warning", "TranslationFailed", "node3 does not exist")
	w.Create("Node/node3", nodeFields(3, ""))
	w.AwaitEvent("Node/node3", "Warning", "MidoNetAnnotationFailed", "no host of this name")
	w.AwaitEvent("Pod/early", "Warning", "TranslationFailed", "host-id is missing")
	w.setHost(hostID(3), "Node3", true)
	w.awaitMidoNet(w.isBound("early", 3, hostID(3)))
	w.AwaitYAML("Node/node3", "{.metadata.annotations}",
		"{midonet.org/host-id: "+hostID(3)+", midonet.org/tunnel-zone-id: '', midonet.org/tunnel-endpoint-ip: 192.0.2.3}")
}

func badHostID(w world) {
	w.addNode(4)
	w.addPod("steady", 4)
	w.Await("Translation/pod.4.steady", reason, applied)
	w.setHost(hostID(4), "renamed", true) // or the annotator would mend the mistakes
	intact := func() {
		w.T.Helper()
		harness.Must(w.T, w.midonet.Check(w.isBound("steady", 4, hostID(4))))
		harness.Must(w.T, w.midonet.Check(holds("/tunnel_zones/"+defaultZone+"/hosts/"+hostID(4), true)))
	}
	w.annotate("Node/node4", "midonet.org/host-id: oops")
	w.AwaitEvent("Node/node4", "Warning", "TranslationFailed", `"oops" is not a UUID`)
	w.AwaitEvent("Pod/steady", "Warning", "TranslationFailed", `"oops" is not a UUID`)
	w.annotate("Node/node4", "midonet.org/host-id: null")
	w.AwaitEvent("Node/node4", "Warning", "TranslationFailed", "host-id is missing")
	w.AwaitEvent("Node/node4", "Warning", "MidoNetAnnotationFailed", "no host of this name")
	intact()
	w.annotate("Node/node4", "midonet.org/host-id: "+hostID(404))
	w.AwaitEvent("Translation/pod.4.steady", "Warning", "TranslationUpdateError", "no host "+hostID(404))
	w.in("default").Await("Translation/node.4.node4", reason, "Refused")
	intact()
	w.setHost(hostID(44), "in no zone", true)
	w.annotate("Node/node4", "midonet.org/tunnel-endpoint-ip: oops, midonet.org/host-id: "+hostID(44))
	w.AwaitEvent("Translation/pod.4.steady", "Warning", "TranslationUpdateError", "the port stays on host "+hostID(4))
	intact()
	w.annotate("Node/node4", "midonet.org/tunnel-endpoint-ip: 192.0.2.4, midonet.org/host-id: "+hostID(4))
	w.Await("Translation/pod.4.steady", reason, applied)
	intact()
}

func pastedHostID(w world) {
	for _, n := range []int{20, 21, 22} {
		w.addNode(n)
	}
	w.addPod("steady", 20)
	w.addPod("theirs", 21)
	w.awaitCount("pod", 2)
	paste := func(from int, spelling string) {
		w.T.Helper()
		w.annotate("Node/node20", fmt.Sprintf("midonet.org/host-id: %q", spelling))
		w.AwaitEvent("Node/node20", "Warning", "TranslationFailed", "in use by the Node "+nodeName(from))
		w.AwaitEvent("Pod/steady", "Warning", "TranslationFailed", "in use by the Node "+nodeName(from))
	}
	paste(21, " "+hostID(21)+"\n")
	w.addPod("later", 21)
	w.awaitCount("pod", 3)
	w.in("default").Want("Translation/node.4.node20", "{.metadata.generation} "+reason, "1 Applied")
	harness.Must(w.T, w.midonet.Check(w.isBound("steady", 20, hostID(20))))
	harness.Must(w.T, w.midonet.Check(w.isBound("later", 21, hostID(21))))

	// Only the rival changes, so nothing else can wake the Node and its Pod.
	takesOver := func(host string) {
		w.T.Helper()
		w.awaitMidoNet(w.isBound("steady", 20, host))
		w.awaitMidoNet(hasField("/ports/"+sub(id("Node", "node20"), "Node Port"), "hostId", host))
	}
	w.setHost(hostID(23), "spare", true)
	w.annotate("Node/node21", "midonet.org/host-id: "+hostID(23))
	takesOver(hostID(21))
	paste(22, hostID(22))
	w.Delete("Node/node22")
	takesOver(hostID(22))
}

func reinstalledHost(w world) {
	w.addNode(5)
	w.addPod("moved", 5)
	w.awaitMidoNet(w.isBound("moved", 5, hostID(5)))
	w.setHost(hostID(5), "node5", false)
	w.setHost(hostID(55), "node5", true)
	w.annotate("Node/node5", "midonet.org/host-id: null")
	w.awaitMidoNet(w.isBound("moved", 5, hostID(55)))
	w.awaitMidoNet(holds("/tunnel_zones/"+defaultZone+"/hosts/"+hostID(5), false))
}

func newHostIsKept(w world) {
	w.addNode(24)
	w.setHost(hostID(25), "newer than the annotator's list", true)
	// The annotator puts the zone back, which shows that it has seen the edit.
	w.annotate("Node/node24", "midonet.org/tunnel-zone-id: null, midonet.org/host-id: "+hostID(25))
	w.AwaitYAML("Node/node24", "{.metadata.annotations}",
		"{midonet.org/host-id: "+hostID(25)+", midonet.org/tunnel-zone-id: '', midonet.org/tunnel-endpoint-ip: 192.0.2.24}")
}

func hasField(path, key string, want any) func(*fakemidonet.Topology) error {
	return func(m *fakemidonet.Topology) error {
		if have := m.Get(path); have == nil || have[key] != want {
			return fmt.Errorf("%s is %v, and its %s should be %v", path, have, key, want)
		}
		return nil
	}
}

func tunnelAddressChanges(w world) {
	w.addNode(6)
	member := "/tunnel_zones/" + defaultZone + "/hosts/" + hostID(6)
	w.annotate("Node/node6", "midonet.org/tunnel-endpoint-ip: 198.51.100.6")
	w.awaitMidoNet(hasField(member, "ipAddress", "198.51.100.6"))
	w.annotate("Node/node6", "midonet.org/tunnel-endpoint-ip: 'fd00::6'")
	w.AwaitEvent("Node/node6", "Warning", "TranslationFailed", "is not an IPv4 address")
	w.in("default").awaitCount("node-tunnel-endpoint.4.node6", 1)
	harness.Must(w.T, w.midonet.Check(hasField(member, "ipAddress", "198.51.100.6")))
	w.annotate("Node/node6", "midonet.org/tunnel-endpoint-ip: ''")
	w.awaitMidoNet(holds(member, false))
}

func badNodes(w world) {
	w.setHost(hostID(7), "node7", true)
	w.Create("Node/node7", `status: {addresses: [{type: InternalIP, address: 'fd00::7'}, {type: ExternalIP, address: what}, {type: InternalIP, address: 192.0.2.7}]}`)
	w.AwaitEvent("Node/node7", "Warning", "TranslationFailed", "spec.podCIDRs has no IPv4 network")
	w.Patch("Node/node7", "spec: {podCIDR: 'fd00:7::/64', podCIDRs: ['fd00:7::/64', 10.7.0.0/24]}")
	for _, ignored := range []string{`"fd00::7"`, `"what"`, `"fd00:7::/64"`} {
		w.AwaitEvent("Node/node7", "Warning", "MidoNetUnsupported", ignored)
	}
	w.awaitMidoNet(holds("/routes/"+id("Node Address", "node7/InternalIP/192.0.2.7"), true))
	w.in("default").Await("Translation/node.4.node7", reason, applied)
}

func longNames(w world) {
	name := strings.Repeat("a.", 126) + "a"
	w.setHost(hostID(8), name, true)
	w.Create("Node/"+name, nodeFields(8, ""))
	w.Create("Pod/"+name, "spec: {nodeName: "+name+", containers: [{name: a, image: a}]}")
	w.plug(name, "0a:58:0a:08:00:05", "10.8.0.5")
	w.awaitCount("pod", 3)
	w.in("default").awaitCount("node.4.a.a.", 1)
}

// own returns a UUID that no other test uses.
func (w world) own(name string) string { return id(w.Name, name) }

func editsReachMidoNet(w world) {
	filter, rule, bridge := w.own("filter"), w.own("rule"), w.own("bridge")
	edit := func(resources ...resource) {
		w.Patch("Translation/mine", asFields(resources...))
		w.awaitCount("mine", 1)
	}
	w.Create("Translation/mine", asFields(chain(filter, "f"),
		res("Rule", filter, `{"id":%q,"type":"drop","nwProto":6,"unheardOf":1}`, rule), res("Bridge", "", `{"id":%q,"name":"b","inboundFilterId":%q}`, bridge, filter)))
	w.awaitCount("mine", 1)
	w.operate(http.MethodPut, "/bridges/"+bridge, fmt.Sprintf(`{"name":"b","inboundFilterId":%q,"adminStateUp":false}`, filter))

	edit(chain(filter, "f"), res("Rule", filter, `{"id":%q,"type":"drop","nwProto":17}`, rule), res("Bridge", "", `{"id":%q,"name":"c"}`, bridge))
	w.awaitMidoNet(hasField("/rules/"+rule, "nwProto", 17.0))
	for key, want := range map[string]any{"name": "c", "inboundFilterId": nil, "adminStateUp": false} {
		w.awaitMidoNet(hasField("/bridges/"+bridge, key, want))
	}
	edit(chain(filter, "f"), res("Rule", filter, `{"id":%q,"type":"drop"}`, rule))
	w.awaitMidoNet(hasField("/rules/"+rule, "nwProto", nil))
	w.awaitMidoNet(holds("/bridges/"+bridge, false))
	w.Delete("Translation/mine")
	w.awaitMidoNet(holds("/chains/"+filter, false))
}

func dependencies(w world) {
	a, b := w.own("a"), w.own("b")
	mark := w.midonet.Mark()
	w.Create("Translation/a", asFields(chain(a, "a"), jump(a, w.own("a to b"), b)))
	w.Await("Translation/a", reason+": {.status.conditions[0].message}", "Waiting: Rule "+w.own("a to b")+" needs Chain "+b+", which MidoNet does not have")
	w.Create("Translation/b", asFields(chain(b, "b"), res("Rule", a, `{"id":%q,"type":"drop"}`, w.own("in a"))))
	w.awaitCount("", 2)
	posts := 0
	for _, write := range w.midonet.WritesSince(mark) {
		if write.Path == "/chains/"+a+"/rules" {
			posts++
		}
	}
	if posts != 2 {
		w.T.Errorf("Two rules took %d attempts", posts)
	}
	// The cascade takes the jump with it.
	w.Delete("Translation/b")
	w.Await("Translation/a", reason, "Waiting")
}

func longWait(w world) {
	own := w.own("own")
	waitFor := func(missing string) string { return asFields(chain(own, "own"), jump(own, w.own("jump"), missing)) }
	w.Create("Translation/mine", waitFor(w.own("briefly")))
	w.Await("Translation/mine", reason, "Waiting")
	w.Patch("Translation/mine", "[{op: replace, path: /status/conditions/0/lastTransitionTime, value: '2020-01-01T00:00:00Z'}]", "status")
	w.Patch("Translation/mine", waitFor(w.own("long")))
	w.AwaitEvent("Translation/mine", "Warning", "TranslationUpdateError", "needs Chain "+w.own("long"))

	// Events are written in order, so one about the brief wait would be there by now.
	w.Create("Translation/brief", asFields(jump(own, w.own("other jump"), w.own("briefly"))))
	w.Await("Translation/brief", reason, "Waiting")
	w.Patch("Translation/brief", asFields(res("Mirror", "", `{}`)))
	w.AwaitEvent("Translation/brief", "Warning", "TranslationUpdateError", "unknown kind")
	if events := w.Run("", "get", "events", "--field-selector=involvedObject.name=brief"); strings.Contains(events, "needs Chain") {
		w.T.Errorf("A brief wait was told:\n%s", events)
	}
}

func sharedResource(w world) {
	shared := w.own("shared")
	w.Create("Translation/a", asFields(chain(shared, "first")))
	w.awaitCount("a", 1)
	w.Create("Translation/b", asFields(chain(shared, "first")))
	w.Create("Translation/c", asFields(chain(shared, "second")))
	w.AwaitEvent("Translation/c", "Warning", "TranslationUpdateError", "wants Chain "+shared+" to be different")
	mark := w.midonet.Mark()
	w.Delete("Translation/a")
	w.Await("Translation/a", uid, harness.Absent)
	for _, write := range w.midonet.WritesSince(mark) {
		if write.Path == "/chains/"+shared {
			w.T.Errorf("%s, which b wants", write)
		}
	}
	w.Delete("Translation/b")
	w.awaitMidoNet(hasField("/chains/"+shared, "name", "second"))
}

func badTranslations(w world) {
	kept := w.own("kept")
	w.Create("Translation/mine", asFields(chain(kept, "kept")))
	w.awaitCount("mine", 1)
	for cause, bad := range map[string]resource{
		`unknown kind "Mirror"`:     res("Mirror", "", `{}`),
		`"id" must be a UUID`:       res("Chain", "", `{"id":"../hosts"}`),
		"not a JSON object":         res("Chain", "", `{]}`),
		"natTargets may not be emp": res("Rule", kept, `{"id":%q,"type":"dnat","flowAction":"accept"}`, w.own("rule")),
	} {
		w.Patch("Translation/mine", asFields(bad))
		w.AwaitEvent("Translation/mine", "Warning", "TranslationUpdateError", cause)
		harness.Must(w.T, w.midonet.Check(holds("/chains/"+kept, true)))
	}
	w.Patch("Translation/mine", asFields(res("Mirror", "", `{}`)))
	w.Delete("Translation/mine")
	w.awaitMidoNet(holds("/chains/"+kept, false))
}
