package clusterwide

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const mirrorLimit, services = "--mirroring-max-endpoints-per-subset=4", 6

func randomEndpoints(random *rand.Rand) string {
	addresses := func(most int) string {
		var list []string
		for range random.IntN(most) {
			list = append(list, fmt.Sprintf("{ip: '%s%d', %s}", harness.Pick(random, "10.0.0.", "10.0.0.", "fd00::"), 1+random.IntN(4),
				harness.Pick(random, "", "", "hostname: a", "nodeName: b, targetRef: {kind: Pod, name: c, uid: d}")))
		}
		return strings.Join(list, ",")
	}
	var subsets []string
	for i := range random.IntN(4) {
		subsets = append(subsets, fmt.Sprintf("{addresses: [{ip: 10.0.0.%d}, %s], notReadyAddresses: [%s], ports: [%s]}", 1+random.IntN(4), addresses(4), addresses(3),
			harness.Pick(random, "", "{name: a, port: 1}", "{name: a, port: 1}, {name: b, port: 2, protocol: UDP}", fmt.Sprintf("{name: c, port: %d, appProtocol: http}", 3+i))))
	}
	return fmt.Sprintf("{metadata: {labels: %s, annotations: %s}, subsets: [%s]}",
		harness.Pick(random, "null", "null", "null", "{a: b}", "{a: c}", "{endpointslice.kubernetes.io/skip-mirror: 'true'}"),
		harness.Pick(random, "null", "null", "{a: b}", "{kubectl.kubernetes.io/last-applied-configuration: a, endpoints.kubernetes.io/last-change-trigger-time: b}"),
		strings.Join(subsets, ","))
}

func newEndpointsHistory(random *rand.Rand) (rounds [][]step) {
	const witness = "subsets: [{addresses: [{ip: 10.0.0.1}], ports: [{port: %d}]}]"
	first := []step{create("Service/witness", "spec: {clusterIP: None}")}
	for i := range services {
		first = append(first, create(fmt.Sprint("Service/s", i), "{metadata: {labels: {own: a}}, spec: {clusterIP: None}}"), create(fmt.Sprint("Endpoints/s", i), randomEndpoints(random)))
	}
	rounds = append(rounds, append(first, create("Endpoints/witness", fmt.Sprintf(witness, 1))))
	for round := range 3 {
		var steps []step
		for i := range services {
			service, endpoints := fmt.Sprint("Service/s", i), fmt.Sprint("Endpoints/s", i)
			steps = append(steps, harness.Pick(random,
				[]step{patch(endpoints, randomEndpoints(random))}, []step{patch(endpoints, randomEndpoints(random))},
				[]step{remove(endpoints), create(endpoints, randomEndpoints(random))},
				[]step{patch(service, "spec: {selector: "+harness.Pick(random, "null", "{a: b}")+"}")})...)
		}
		rounds = append(rounds, append(steps, patch("Endpoints/witness", fmt.Sprintf(witness, 2+round))))
	}
	return rounds
}

// nudgeEndpoints has stock sync again. It can leave a change of several slices unanswered for over a minute.
func nudgeEndpoints(ctx context.Context, stock side) (err error) {
	for i := range services {
		trigger := fmt.Sprintf("metadata: {annotations: {%s: '%d'}}", corev1.EndpointsLastChangeTriggerTime, time.Now().UnixMilli())
		err = errors.Join(err, patch(fmt.Sprint("Endpoints/s", i), trigger).Apply(ctx, stock))
	}
	return err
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
