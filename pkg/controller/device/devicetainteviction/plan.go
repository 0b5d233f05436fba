package devicetainteviction

import (
	"math"
	"slices"
	"time"

	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"

	"github.com/reeve-k8s/reeve/pkg/internal/devices"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

type allocatedDevice = resourcev1.DeviceRequestAllocationResult

// cause is one taint that drives a pod out.
type cause struct {
	due    time.Time
	device *allocatedDevice
	// Either rule or slice has the taint.
	rule  *resourcev1.DeviceTaintRule
	slice *resourcev1.ResourceSlice
}

// causesOn returns what drives a device's pods out. pool holds the slices of its pool.
func causesOn(device *allocatedDevice, pool []*resourcev1.ResourceSlice, rules []*resourcev1.DeviceTaintRule) []cause {
	var causes []cause
	for _, slice := range devices.Current(pool) {
		for i := range slice.Spec.Devices {
			for _, taint := range slice.Spec.Devices[i].Taints {
				if due, evicts := evictsAt(taint, device.Tolerations); evicts && slice.Spec.Devices[i].Name == device.Device {
					causes = append(causes, cause{due: due, device: device, slice: slice})
				}
			}
		}
	}
	for _, rule := range rules {
		due, evicts := evictsAt(rule.Spec.Taint, device.Tolerations)
		if evicts && devices.Selects(rule, devices.PoolOfResult(device), device.Device) {
			causes = append(causes, cause{due: due, device: device, rule: rule})
		}
	}
	return causes
}

// evictsAt counts from the taint's own time, so that a restart resets nothing.
func evictsAt(taint resourcev1.DeviceTaint, tolerations []resourcev1.DeviceToleration) (due time.Time, evicts bool) {
	const longest = int64(math.MaxInt64 / time.Second)
	if taint.Effect != resourcev1.DeviceTaintEffectNoExecute {
		return due, false
	}
	var limits []int64
	for _, toleration := range tolerations {
		if !resourceclaim.ToleratesTaint(toleration, taint) {
			continue
		} else if toleration.TolerationSeconds == nil {
			return due, false
		}
		limits = append(limits, min(max(0, *toleration.TolerationSeconds), longest))
	}
	if taint.TimeAdded != nil {
		due = taint.TimeAdded.Time
	}
	if len(limits) > 0 {
		due = due.Add(time.Duration(slices.Min(limits)) * time.Second)
	}
	return due, true
}

func earliest(causes []cause) cause {
	return slices.MinFunc(causes, func(a, b cause) int { return a.due.Compare(b.due) })
}

func usesDevices(pod *podcache.Pod) bool {
	return len(pod.StorageOrNone().Devices) > 0 || pod.StorageOrNone().ExtendedResourceClaim != ""
}

// runsOn reports whether a pod can be evicted because of a claim.
func runsOn(pod *podcache.Pod, claim *resourcev1.ResourceClaim) bool {
	if pod == nil || !pod.Active() || pod.NodeName == "" || pod.Namespace != claim.Namespace ||
		!devices.ReservedFor(claim, pod.UID) {
		return false
	}
	owned := metav1.IsControlledBy(claim, pod)
	return owned && pod.StorageOrNone().ExtendedResourceClaim == claim.Name ||
		slices.ContainsFunc(pod.StorageOrNone().Devices, func(entry podcache.DeviceClaim) bool {
			return entry.Claim == claim.Name && (entry.Template == "" || owned)
		})
}

func hasTaints(slice *resourcev1.ResourceSlice) bool {
	return slices.ContainsFunc(slice.Spec.Devices, func(device resourcev1.Device) bool { return len(device.Taints) > 0 })
}

// poolNameIn returns "" for a rule that is not limited to one pool.
func poolNameIn(rule *resourcev1.DeviceTaintRule) string {
	if s := rule.Spec.DeviceSelector; s != nil && s.Pool != nil {
		return *s.Pool
	}
	return ""
}
