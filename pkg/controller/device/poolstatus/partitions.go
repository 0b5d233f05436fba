package poolstatus

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	resourcev1alpha3 "k8s.io/api/resource/v1alpha3"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// counter is one of the shared amounts that a pool's partitions draw on.
type counter struct {
	set, name string
}

func costOf(device *resourcev1.Device) amounts[counter] {
	cost := amounts[counter]{}
	for _, consumption := range device.ConsumesCounters {
		for name, c := range consumption.Counters {
			cost.add(counter{consumption.CounterSet, name}, c.Value)
		}
	}
	return cost
}

// spend subtracts cost, and reports whether there was enough.
func spend(budget, cost amounts[counter]) (covered bool) {
	covered = true
	for key, amount := range cost {
		left := budget[key].DeepCopy()
		left.Sub(amount)
		budget[key], covered = left, covered && left.Sign() >= 0
	}
	return covered
}

type partitionType struct {
	attribute, name string
}

// partition is the devices of one type, which all cost the same.
type partition struct {
	cost        amounts[counter]
	total, free int
}

// partitions says how many more devices of each type could be allocated, if no other type were.
func (p pool) partitions(
	fallback string, allocated sets.Set[string],
) (summary []resourcev1alpha3.PartitionTypeStatus, problem string) {
	if slices.ContainsFunc(
		p.slices,
		func(s *resourcev1.ResourceSlice) bool { return s.Spec.PartitionTypeAttribute != nil },
	) {
		fallback = ""
	} else if fallback == "" {
		return nil, ""
	}
	budget := p.counters()
	if len(budget) == 0 {
		return nil, "PartitionTypeMissing: the pool has a partition type attribute, but no sharedCounters"
	}
	types := map[partitionType]*partition{}
	for _, slice := range p.slices {
		attribute := string(ptr.Deref(slice.Spec.PartitionTypeAttribute, resourcev1.FullyQualifiedName(fallback)))
		for _, device := range slice.Spec.Devices {
			if allocated.Has(device.Name) {
				spend(budget, costOf(&device))
			}
			if problem := classify(types, slice.Spec.Driver, attribute, &device, allocated); problem != "" {
				return nil, problem
			}
		}
	}
	if len(types) > mostSummaries {
		return nil, fmt.Sprintf("PartitionSummaryOverCap: %d partition types are more than %d", len(types), mostSummaries)
	}
	for key, devices := range types {
		left, fitting := maps.Clone(budget), 0
		for fitting < devices.free && spend(left, devices.cost) {
			fitting++
		}
		summary = append(summary, resourcev1alpha3.PartitionTypeStatus{
			Attribute: key.attribute, Type: key.name, Total: count(devices.total), Allocatable: count(fitting),
		})
	}
	slices.SortFunc(summary, func(a, b resourcev1alpha3.PartitionTypeStatus) int {
		return cmp.Or(cmp.Compare(a.Attribute, b.Attribute), cmp.Compare(a.Type, b.Type))
	})
	return summary, ""
}

func (p pool) counters() amounts[counter] {
	all := amounts[counter]{}
	for _, slice := range p.slices {
		for _, set := range slice.Spec.SharedCounters {
			for name, c := range set.Counters {
				all[counter{set.Name, name}] = c.Value
			}
		}
	}
	return all
}

// classify adds a device to its type, if it is a partition.
func classify(
	types map[partitionType]*partition, driver, attribute string, device *resourcev1.Device, allocated sets.Set[string],
) (problem string) {
	if attribute == "" || len(device.ConsumesCounters) == 0 {
		return ""
	}
	// A driver may leave its own domain out of an attribute's name.
	name := cmp.Or(device.Attributes[resourcev1.QualifiedName(attribute)].StringValue,
		device.Attributes[resourcev1.QualifiedName(strings.TrimPrefix(attribute, driver+"/"))].StringValue)
	if name == nil {
		return fmt.Sprintf("PartitionTypeMissing: device %q has no attribute %q", device.Name, attribute)
	}
	key, cost := partitionType{attribute: attribute, name: *name}, costOf(device)
	if types[key] == nil {
		types[key] = &partition{cost: cost}
	} else if !maps.EqualFunc(types[key].cost, cost, resource.Quantity.Equal) {
		return fmt.Sprintf("PartitionCostMismatch: the devices of type %q consume different counters", *name)
	}
	if types[key].total++; !allocated.Has(device.Name) {
		types[key].free++
	}
	return ""
}
