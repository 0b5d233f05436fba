package builtin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// behaviours are what histories cannot compare: events, times, writes, and the intended differences.
var behaviours = map[string]func(serviceSpace){
	"trigger time":        stampsTheTriggerTime,
	"missing Node":        followsAPodsNode,
	"outside edits":       repairsOutsideEdits,
	"what is not ours":    leavesAloneWhatIsNotOurs,
	"a refused Service":   reportsARefusal,
	"updates that vanish": outlivesUpdatesThatChangeNothing,
	"over capacity":       truncatesACrowd,
	"shared by capacity":  sharesByCapacityAndSaysSo,
}

func stampsTheTriggerTime(s serviceSpace) {
	const stamp = `{.metadata.annotations.endpoints\.kubernetes\.io/last-change-trigger-time}`
	s.Create("Service/web", webSpec)
	s.await("web", "[]", "")
	await := func(want string) {
		s.Await("Endpoints/web", stamp, want)
		s.Await("EndpointSlice/"+s.slices("web")[0].Name, stamp, want)
	}
	await(s.Read("Service/web", "{.metadata.creationTimestamp}"))

	s.addPods("a")
	s.await("web", "[a]", "a")
	s.Patch("Pod/a", `status: {conditions: [{type: Ready, status: "False", lastTransitionTime: "2030-01-02T03:04:05Z"}]}`, "status")
	await("2030-01-02T03:04:05Z")
	s.Patch("Service/web", "metadata: {labels: {tier: front}}")
	await("")
}

func followsAPodsNode(s serviceSpace) {
	node := s.Name
	s.addPods("a")
	s.addPod("b", node, web)
	s.Create("Service/web", webSpec)
	s.await("web", "[a]", "a b")
	s.AwaitEvent("Service/web", corev1.EventTypeWarning, "FailedToUpdateEndpointSlices", "Pod b is left out")

	s.Create("Node/"+node, "{metadata: {labels: {topology.kubernetes.io/zone: west}}, spec: {unschedulable: true}}")
	s.awaitSlices("web", "[a b]")
	s.Patch("Node/"+node, "metadata: {labels: {topology.kubernetes.io/zone: north}}")
	s.Await("EndpointSlice/"+s.slices("web")[0].Name, "{.endpoints[*].zone}", "east north")
	s.Delete("Node/" + node)
	s.awaitSlices("web", "[a]")
}

func repairsOutsideEdits(s serviceSpace) {
	s.addPods("a")
	s.Create("Service/web", webSpec)
	s.await("web", "[a]", "a")
	slice := s.slices("web")[0].Name
	s.patchSlice(slice, `{"endpoints": [], "metadata": {"annotations": {"note": "kept"}, "finalizers": ["example.com/hold"]}}`)
	s.Patch("Endpoints/web", "subsets: []")
	s.await("web", "[a]", "a")
	s.Want("EndpointSlice/"+slice, "{.metadata.annotations.note}", "kept")

	// The slice lingers under its finalizer, and counts for nothing.
	s.Delete("EndpointSlice/" + slice)
	s.Delete("Endpoints/web")
	s.await("web", "[a] [a]", "a")
}

func leavesAloneWhatIsNotOurs(s serviceSpace) {
	s.Create("Endpoints/early", "subsets: [{addresses: [{ip: 10.1.0.1}], ports: [{port: 80}]}]")
	s.Create("EndpointSlice/mesh", "{addressType: IPv4, metadata: {labels: {kubernetes.io/service-name: web, endpointslice.kubernetes.io/managed-by: mesh}}}")
	s.addPods("a")
	s.Create("Service/web", webSpec)
	s.await("web", "[] [a]", "a")

	s.Patch("Service/web", "spec: {selector: null}")
	s.Create("Service/probe", webSpec)
	s.await("probe", "[a]", "a")
	s.LetLeaderRun(s.T)
	mark := s.Mark(s.T)
	s.Patch("Pod/a", "metadata: {annotations: {unread: x}}")
	s.addPod("b", "east", map[string]string{"app": "other"})
	s.WantSilence(mark)
	s.makeUnready("a")
	s.await("probe", "[!a]", "")
	s.await("web", "[] [a]", "a")
	s.Want("EndpointSlice/mesh", "{.metadata.generation}", "1")
	s.Want("Endpoints/early", "{.subsets[0].addresses[0].ip}", "10.1.0.1")

	s.T.Log("What is no longer kept true is not left behind.")
	s.Patch("Service/probe", "spec: {type: ExternalName, externalName: example.com, clusterIP: null, clusterIPs: null, ipFamilies: null, ipFamilyPolicy: null}")
	s.awaitSlices("probe", "")
	harness.Must(s.T, s.Client.CoreV1().Pods(s.Name).Delete(s.T.Context(), "a", *metav1.NewDeleteOptions(0)))
	s.awaitSlices("web", "[]")
	s.Await("Endpoints/web", "{.subsets}", "")
}

// probes return writes that call the webhooks of Endpoints and of slices, and change nothing.
func (s serviceSpace) probes() map[string]func() {
	meta, dryRun := metav1.ObjectMeta{Name: "probe"}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	return map[string]func(){
		"endpoints": func() {
			_, _ = s.Client.CoreV1().Endpoints(s.Name).Create(s.T.Context(), &corev1.Endpoints{ObjectMeta: meta}, dryRun)
		},
		"endpointslices": func() {
			_, _ = s.Client.DiscoveryV1().EndpointSlices(s.Name).Create(s.T.Context(), &discoveryv1.EndpointSlice{ObjectMeta: meta}, dryRun)
		},
	}
}

func reportsARefusal(s serviceSpace) {
	s.addPods("a")
	s.Create("Service/old", webSpec)
	s.await("old", "[a]", "a")
	var removals []func()
	for resource, probe := range s.probes() {
		removals = append(removals, s.Refuse(resource, "not today", probe))
	}
	s.Create("Service/web", webSpec)
	s.addPods("b")
	s.AwaitEvent("Endpoints/web", corev1.EventTypeWarning, "FailedToCreateEndpoint", "not today")
	s.AwaitEvent("Endpoints/old", corev1.EventTypeWarning, "FailedToUpdateEndpoint", "not today")
	s.AwaitEvent("Service/web", corev1.EventTypeWarning, "FailedToUpdateEndpointSlices", "not today")
	serviceSpace{s.NewSpace(s.T)}.letCatchUp()

	for _, remove := range removals {
		remove()
	}
	s.await("web", "[a b]", "a b")
	s.await("old", "[a b]", "a b")
}

// A webhook puts back a label that we remove, so an update returns the version that it was sent.
func outlivesUpdatesThatChangeNothing(s serviceSpace) {
	for resource, probe := range s.probes() {
		s.Mutate(resource, "[{op: add, path: /metadata/labels/injected, value: x}]", probe)
	}
	s.addPods("a")
	s.Create("Service/web", webSpec)
	s.await("web", "[a]", "a")
	for _, affinity := range []string{"ClientIP", "None"} {
		mark := s.Mark(s.T)
		s.Patch("Service/web", "spec: {sessionAffinityConfig: null, sessionAffinity: "+affinity+"}")
		s.awaitText("the writes", "update endpoints update endpointslices", func() string {
			return sorted(slices.Compact(slices.Sorted(slices.Values(s.Writes(mark)))))
		})
	}
	s.makeUnready("a")
	s.await("web", "[!a]", "")
}

// Each of 33 pods lacks another of 33 ports, which makes 33 subsets of 32 addresses.
func truncatesACrowd(s serviceSpace) {
	const size = 33
	var ports []corev1.ContainerPort
	var servicePorts []string
	for i := range int32(size) {
		ports = append(ports, corev1.ContainerPort{Name: fmt.Sprint("p", i), ContainerPort: 1000 + i})
		servicePorts = append(servicePorts, fmt.Sprintf("{name: p%d, port: %d, targetPort: p%[1]d}", i, 1000+i))
	}
	for i := range size {
		s.addPod(fmt.Sprint("pod-", i), "east", web, slices.Concat(ports[:i], ports[i+1:])...)
	}
	s.Create("Service/web", "spec: {selector: {app: web}, ports: ["+strings.Join(servicePorts, ", ")+"]}")
	s.Await("Endpoints/web", `{.metadata.annotations.endpoints\.kubernetes\.io/over-capacity}`, "truncated")
	harness.Eventually(s.T, func(context.Context) error {
		addresses := strings.Fields(s.Read("Endpoints/web", "{.subsets[*].addresses[*].ip}"))
		if slices := s.slices("web"); len(addresses) != 1000 || len(slices) != size {
			return fmt.Errorf("there are %d addresses and %d slices", len(addresses), len(slices))
		}
		return nil
	})
}

func (s serviceSpace) awaitHints(want string) {
	s.T.Helper()
	s.awaitText("the hints", want, func() string {
		var zones []string
		for _, slice := range s.slices("web") {
			for _, endpoint := range slice.Endpoints {
				if endpoint.Hints != nil {
					zones = append(zones, endpoint.Hints.ForZones[0].Name)
				}
			}
		}
		return sorted(zones)
	})
}

// All four pods are in the east, and the west has half of the CPU.
func sharesByCapacity(s serviceSpace) {
	s.addPods("a", "b", "c", "d")
	s.Create("Service/web", "metadata: {annotations: {service.kubernetes.io/topology-mode: Auto}}\n"+webSpec)
	s.awaitHints("east east west west")
	s.AwaitEvent("Service/web", corev1.EventTypeNormal, "TopologyAwareHintsEnabled", "")
}

func sharesByCapacityAndSaysSo(s serviceSpace) {
	sharesByCapacity(s)
	s.Patch("Service/web", "metadata: {annotations: null}")
	s.awaitHints("")
	s.AwaitEvent("Service/web", corev1.EventTypeWarning, "TopologyAwareHintsDisabled", "has been disabled")
}
