package contract

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/reeve-k8s/reeve/test/internal/contract"
)

func init() {
	const mirrored = "EndpointSlice {.ports[*].port}:{.endpoints[?(@.conditions.ready==true)].addresses[0]}"
	scenarios = append(scenarios, contract.Scenario{
		Controller: "endpointslice-mirroring-controller",
		Kinds:      []string{"Service", "Endpoints", "EndpointSlice"},
		// Where the API server leaves them, stock's endpoints controller deletes a person's Endpoints that have no Service.
		StockRewrites: []string{"Endpoints/db"},
		Steps: []contract.Step{{
			Do: func(s contract.Space) {
				s.Create("Service/db", "spec: {clusterIP: None}")
				s.Create("Endpoints/db", "subsets: [{addresses: [{ip: 10.2.0.1}], ports: [{port: 80}]}]")
			},
			Want: contract.Want{mirrored: "80:10.2.0.1"},
		}, {
			Do: func(s contract.Space) {
				s.Patch("Endpoints/db", "subsets: [{addresses: [{ip: 10.2.0.2}], notReadyAddresses: [{ip: 10.2.0.1}], ports: [{port: 80}]}]")
			},
			Want: contract.Want{mirrored: "80:10.2.0.2"},
		}, {
			// It ends without slices, since the annotation that the suite puts on Endpoints at rest is an input here.
			Do:   func(s contract.Space) { s.Delete("Service/db") },
			Want: contract.Want{mirrored: ""},
		}},
		Invariants: map[string]contract.Invariant{
			"the Endpoints have one slice for as long as they have a Service": contract.OnWrite(func(state contract.State, _, slice *discoveryv1.EndpointSlice) error {
				if len(contract.List[*discoveryv1.EndpointSlice](state)) > 1 {
					return errors.New("there are two")
				} else if slice == nil && contract.Get[*corev1.Service](state, "Service/db") != nil {
					return errors.New("it is deleted")
				}
				return nil
			}),
		},
	})
}
