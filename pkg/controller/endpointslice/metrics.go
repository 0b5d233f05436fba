package endpointslice

import (
	"fmt"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/backends"
)

const subsystem = "endpoint_slice_controller"

var (
	gauges           = backends.RegisterSliceGauges(subsystem)
	endpointsAdded   = registerHistogram("endpoints_added_per_sync", "Endpoints that a sync adds to a Service's slices.")
	endpointsRemoved = registerHistogram("endpoints_removed_per_sync", "Endpoints that a sync takes from them.")
)

func registerHistogram(name, help string) *metrics.Histogram {
	histogram := metrics.NewHistogram(&metrics.HistogramOpts{
		Subsystem: subsystem, Name: name, Help: help, Buckets: metrics.ExponentialBuckets(2, 2, 15),
	})
	legacyregistry.MustRegister(histogram)
	return histogram
}

// outcome is what a sync has made of a Service's slices.
type outcome struct {
	backends.SliceCounts
	added, removed int
}

// outcomeOf reads only the endpoints of the slices that change.
func outcomeOf(published []*discoveryv1.EndpointSlice, done changes, limit int) outcome {
	replaced := sets.New[string]()
	for _, slice := range slices.Concat(done.update, done.remove) {
		replaced.Insert(slice.Name)
	}
	var old []*discoveryv1.EndpointSlice
	written := slices.Concat(done.create, done.update)
	current := slices.Clone(written)
	for _, slice := range published {
		if replaced.Has(slice.Name) {
			old = append(old, slice)
		} else {
			current = append(current, slice)
		}
	}
	before, after := addressesIn(old), addressesIn(written)
	o := outcome{added: after.Difference(before).Len(), removed: before.Difference(after).Len()}

	// Endpoints can share a slice if they have the same address type and ports.
	groups := map[string]int{}
	for _, slice := range current {
		ports := make([]int32, len(slice.Ports))
		for i, port := range slice.Ports {
			ports[i] = ptr.Deref(port.Port, 0)
		}
		groups[fmt.Sprint(slice.AddressType, ports)] += len(slice.Endpoints)
	}
	for _, endpoints := range groups {
		o.Endpoints += endpoints
		o.DesiredSlices += max(1, (endpoints+limit-1)/limit)
	}
	o.Slices = len(current)
	return o
}

func addressesIn(all []*discoveryv1.EndpointSlice) sets.Set[string] {
	addresses := sets.New[string]()
	for _, slice := range all {
		for i := range slice.Endpoints {
			addresses.Insert(slice.Endpoints[i].Addresses...)
		}
	}
	return addresses
}
