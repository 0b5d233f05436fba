package contract

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/reeve-k8s/reeve/test/internal/contract"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func init() {
	const state, finalizer = " {.metadata.finalizers[*]} {.status.conditions[*].status}", "networking.k8s.io/service-cidr-finalizer"
	ranges := 0
	add := func(s contract.Space, name string) {
		ranges++
		s.Create("ServiceCIDR/$NS-"+name, fmt.Sprintf("spec: {cidrs: [10.97.%d.0/24]}", ranges))
	}
	scenarios = append(scenarios, contract.Scenario{
		Controller: "service-cidr-controller",
		Kinds:      []string{"ServiceCIDR"},
		Steps: []contract.Step{{
			Do:   func(s contract.Space) { add(s, "a") },
			Want: contract.Want{"ServiceCIDR/$NS-a" + state: finalizer + " True"},
		}, {
			Do: func(s contract.Space) {
				address := strings.Replace(s.Read("ServiceCIDR/"+s.Name+"-a", "{.spec.cidrs[0]}"), "0/24", "1", 1)
				// The API server's allocator has a cache of the ranges.
				harness.Eventually(s.T, func(context.Context) error {
					return s.TryCreate("Service/user", "spec: {ports: [{port: 80}], clusterIP: "+address+"}")
				})
				s.Delete("ServiceCIDR/$NS-a")
			},
			Want: contract.Want{"ServiceCIDR/$NS-a" + state: finalizer + " False"},
		}, {
			Do:   func(s contract.Space) { add(s, "b") },
			Want: contract.Want{"ServiceCIDR/$NS-b" + state: finalizer + " True"},
		}},
		Invariants: map[string]contract.Invariant{
			"a range outlasts its Services": contract.OnWrite(func(state contract.State, _, current *networkingv1.ServiceCIDR) error {
				if current == nil && contract.Get[*corev1.Service](state, "Service/user") != nil {
					return errors.New("a Service has one of its addresses")
				}
				return nil
			}),
		},
	})
}
