package clusterwide

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const mirrorLimit = "--mirroring-max-endpoints-per-subset=4"

// randomEndpoints has a subset for each list of ports.
func randomEndpoints(random *rand.Rand, ports ...string) string {
	addresses := func(most int) string {
		var list []string
		for range random.IntN(most) {
			list = append(list, fmt.Sprintf("{ip: '%s%d', %s}", harness.Pick(random, "10.0.0.", "10.0.0.", "fd00::"), 1+random.IntN(4),
				harness.Pick(random, "", "", "hostname: a", "nodeName: b, targetRef: {kind: Pod, name: c, uid: d}")))
		}
		return strings.Join(list, ",")
	}
	var subsets []string
	for _, list := range ports {
		subsets = append(subsets, fmt.Sprintf("{addresses: [{ip: 10.0.0.%d}, %s], notReadyAddresses: [%s], ports: [%s]}", 1+random.IntN(4), addresses(4), addresses(3), list))
	}
	return fmt.Sprintf("{metadata: {labels: %s, annotations: %s}, subsets: [%s]}",
		harness.Pick(random, "null", "null", "null", "{a: b}", "{a: c}", "{endpointslice.kubernetes.io/skip-mirror: 'true'}"),
		harness.Pick(random, "null", "null", "{a: b}", "{kubectl.kubernetes.io/last-applied-configuration: a, endpoints.kubernetes.io/last-change-trigger-time: b}"),
		strings.Join(subsets, ","))
}

func randomPorts(random *rand.Rand) (lists []string) {
	for i := range 1 + random.IntN(3) {
		lists = append(lists, harness.Pick(random, "", "{name: a, port: 1}", "{name: a, port: 1}, {name: b, port: 2, protocol: UDP}", fmt.Sprintf("{name: c, port: %d, appProtocol: http}", 3+i)))
	}
	return lists
}

// newEndpointsHistory empties Endpoints before it gives them other ports. When stock
// needs several new slices and reuses an old one, it can fail on that one's name for good.
func newEndpointsHistory(random *rand.Rand) (rounds [][]step) {
	const services, witness, onePort = 6, "subsets: [{addresses: [{ip: 10.0.0.1}], ports: [{port: %d}]}]", "{port: 80}"
	steps := []step{create("Endpoints/witness", "{}"), create("Endpoints/edited", "{}")}
	for i := range services {
		steps = append(steps, create(fmt.Sprint("Endpoints/s", i), "{}"), create(fmt.Sprint("Service/s", i), "{metadata: {labels: {own: a}}, spec: {clusterIP: None}}"))
	}
	steps = append(steps, create("Service/witness", "spec: {clusterIP: None}"), create("Service/edited", "spec: {clusterIP: None}"))
	for round := range 5 {
		for i := range services {
			service, endpoints := fmt.Sprint("Service/s", i), fmt.Sprint("Endpoints/s", i)
			if round%2 == 0 {
				steps = append(steps, patch(endpoints, randomEndpoints(random, randomPorts(random)...)))
			} else {
				steps = append(steps, harness.Pick(random, []step{patch(endpoints, "subsets: null")}, []step{remove(endpoints), create(endpoints, "{}")})...)
				steps = append(steps, patch(service, "spec: {selector: "+harness.Pick(random, "null", "null", "null", "{a: b}")+"}"))
			}
		}
		rounds = append(rounds, append(steps, patch("Endpoints/edited", randomEndpoints(random, onePort)), patch("Endpoints/witness", fmt.Sprintf(witness, 1+round))))
		steps = nil
	}
	return rounds
}

func observeMirrors(ctx context.Context, on side) (facts, error) {
	witness, witnessErr := on.Client.CoreV1().Endpoints(on.Namespace).Get(ctx, "witness", metav1.GetOptions{})
	list, listErr := on.Client.DiscoveryV1().EndpointSlices(on.Namespace).List(ctx, metav1.ListOptions{})
	if err := errors.Join(witnessErr, listErr); err != nil {
		return nil, err
	}
	all, err := facts{}, errors.New("the round has no answer")
	for _, slice := range list.Items {
		service := slice.Labels[discoveryv1.LabelServiceName]
		if service == "witness" && *slice.Ports[0].Port == witness.Subsets[0].Ports[0].Port {
			err = nil
		}
		slice.OwnerReferences[0].UID = ""
		slices.SortFunc(slice.Ports, func(a, b discoveryv1.EndpointPort) int { return int(*a.Port - *b.Port) })
		lines := []string{asJSON(metav1.ObjectMeta{Labels: slice.Labels, Annotations: slice.Annotations, OwnerReferences: slice.OwnerReferences})}
		for _, endpoint := range slice.Endpoints {
			lines = append(lines, asJSON(endpoint))
		}
		slices.Sort(lines)
		all[fmt.Sprint(service, " ", slice.AddressType, asJSON(append([]discoveryv1.EndpointPort{}, slice.Ports...)))] += strings.Join(lines, "\n")
	}
	return all, err
}

func asJSON[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		return err.Error()
	}
	return string(text)
}
