package poolstatus

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	resourcev1alpha3 "k8s.io/api/resource/v1alpha3"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/devices"
)

// The API's limits.
const (
	mostSummaries = 32
	longestError  = 256
)

// pool is all that bears on one pool's status.
type pool struct {
	// slices are those of the current generation.
	slices []*resourcev1.ResourceSlice
	claims []*resourcev1.ResourceClaim
	rules  []*resourcev1.DeviceTaintRule
}

func count(n int) *int32 { return new(int32(min(n, math.MaxInt32))) } //nolint:gosec // bounded here

func (p pool) complete() bool {
	return len(p.slices) > 0 && int64(len(p.slices)) >= p.slices[0].Spec.Pool.ResourceSliceCount
}

// status is for a complete pool. partitionAttribute groups the devices if no slice names one.
func (p pool) status(partitionAttribute string) resourcev1alpha3.PoolStatus {
	slices.SortFunc(p.slices, func(a, b *resourcev1.ResourceSlice) int { return cmp.Compare(a.Name, b.Name) })
	first := p.slices[0]
	status := resourcev1alpha3.PoolStatus{
		Driver: first.Spec.Driver, PoolName: first.Spec.Pool.Name, Generation: first.Spec.Pool.Generation,
		NodeName: first.Spec.NodeName, ResourceSliceCount: count(len(p.slices)),
	}
	total, tainted := 0, 0
	for _, slice := range p.slices {
		if !ptr.Equal(slice.Spec.NodeName, first.Spec.NodeName) {
			status.NodeName = nil
		}
		for i := range slice.Spec.Devices {
			if total++; p.tainted(&slice.Spec.Devices[i]) {
				tainted++
			}
		}
	}
	allocated, consumed := p.usage()
	status.TotalDevices, status.AllocatedDevices = count(total), count(len(allocated))
	status.UnavailableDevices, status.AvailableDevices = count(tainted), count(max(0, total-len(allocated)-tainted))

	partitions, partitionProblem := p.partitions(partitionAttribute, allocated)
	shareable, sharingProblem := p.sharing(allocated, consumed)
	status.ShareableSummary = shareable
	if problem := cmp.Or(partitionProblem, sharingProblem); problem != "" {
		status.ValidationError = new(problem[:min(len(problem), longestError)])
	} else {
		status.PartitionSummary = partitions
	}
	return status
}

func (p pool) tainted(device *resourcev1.Device) bool {
	repels := func(taint resourcev1.DeviceTaint) bool {
		return taint.Effect == resourcev1.DeviceTaintEffectNoSchedule || taint.Effect == resourcev1.DeviceTaintEffectNoExecute
	}
	return slices.ContainsFunc(device.Taints, repels) ||
		slices.ContainsFunc(p.rules, func(rule *resourcev1.DeviceTaintRule) bool {
			return repels(rule.Spec.Taint) && devices.Selects(rule, devices.PoolOf(p.slices[0]), device.Name)
		})
}

type amounts[K comparable] map[K]resource.Quantity

func (a amounts[K]) add(key K, amount resource.Quantity) {
	sum := a[key].DeepCopy()
	sum.Add(amount)
	a[key] = sum
}

// usage leaves out administrative access, which takes a device from nobody.
func (p pool) usage() (allocated sets.Set[string], consumed amounts[resourcev1.QualifiedName]) {
	allocated, consumed = sets.New[string](), amounts[resourcev1.QualifiedName]{}
	for _, claim := range p.claims {
		for _, result := range devices.Allocated(claim) {
			if devices.PoolOfResult(&result) != devices.PoolOf(p.slices[0]) || ptr.Deref(result.AdminAccess, false) {
				continue
			}
			allocated.Insert(result.Device)
			for name, amount := range result.ConsumedCapacity {
				consumed.add(name, amount)
			}
		}
	}
	return allocated, consumed
}

// sharing sums up the devices that several claims can have at once. It returns nil if there are none.
func (p pool) sharing(
	allocated sets.Set[string], consumed amounts[resourcev1.QualifiedName],
) (_ *resourcev1alpha3.ShareableSummaryStatus, problem string) {
	shareable, totals := sets.New[string](), amounts[resourcev1.QualifiedName]{}
	for _, slice := range p.slices {
		for _, device := range slice.Spec.Devices {
			if !ptr.Deref(device.AllowMultipleAllocations, false) {
				continue
			}
			shareable.Insert(device.Name)
			for name, capacity := range device.Capacity {
				totals.add(name, capacity.Value)
			}
		}
	}
	if len(shareable) == 0 {
		return nil, ""
	} else if len(totals) > mostSummaries {
		return nil, fmt.Sprintf("ShareableSummaryOverCap: %d kinds of capacity are more than %d", len(totals), mostSummaries)
	}
	summary := &resourcev1alpha3.ShareableSummaryStatus{
		FullyAvailableDevices:     count(len(shareable.Difference(allocated))),
		PartiallyAvailableDevices: count(len(shareable.Intersection(allocated))),
	}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		left := totals[name].DeepCopy()
		if left.Sub(consumed[name]); left.Sign() < 0 {
			left.Set(0)
		}
		summary.Capacity = append(summary.Capacity, resourcev1alpha3.ShareableCapacityStatus{
			Name: string(name), Total: new(totals[name]), Consumed: new(consumed[name]), Available: &left,
		})
	}
	return summary, ""
}
