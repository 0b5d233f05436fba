package endpointslice

import (
	"testing"

	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/backends"
)

func TestOutcome(t *testing.T) {
	type list = []*discoveryv1.EndpointSlice
	named := func(name, addresses string) *discoveryv1.EndpointSlice {
		slice := &discoveryv1.EndpointSlice{}
		slice.Name = name
		for _, address := range addresses {
			slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{string(address)}})
		}
		return slice
	}
	have := outcomeOf(list{named("kept", "a"), named("updated", "bc"), named("removed", "de")},
		changes{create: list{named("", "f")}, update: list{named("updated", "bd")}, remove: list{named("removed", "de")}}, 3)
	if want := (outcome{SliceCounts: backends.SliceCounts{Endpoints: 4, Slices: 3, DesiredSlices: 2}, added: 1, removed: 2}); have != want {
		t.Errorf("want %+v, have %+v", want, have)
	}
}
