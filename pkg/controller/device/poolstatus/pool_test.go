package poolstatus

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1alpha3 "k8s.io/api/resource/v1alpha3"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, document string) *T {
	t.Helper()
	obj := new(T)
	if err := yaml.UnmarshalStrict([]byte(document), obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestStatus(t *testing.T) {
	partition := func(name, kind, memory string) string {
		return "{name: " + name + ", attributes: {profile: {string: " + kind + "}}, consumesCounters: [{counterSet: gpu, counters: {memory: {value: " + memory + "}}}]}"
	}
	const counters = "partitionTypeAttribute: d/profile, sharedCounters: [{name: gpu, counters: {memory: {value: 8}}}], "
	claim := parse[resourcev1.ResourceClaim](t, `status: {allocation: {devices: {results: [{driver: d, pool: p, device: a, consumedCapacity: {rate: 3}},
  {driver: d, pool: p, device: b, adminAccess: true}, {driver: d, pool: q, device: c}]}}}`)
	for name, test := range map[string]struct{ slice, want string }{
		"plain": {
			"devices: [{name: a}, {name: b}, {name: c, taints: [{effect: NoSchedule}]}]",
			"availableDevices: 1, unavailableDevices: 1",
		},
		"shared": {
			"devices: [{name: a, allowMultipleAllocations: true, capacity: {rate: {value: 5}}}, {name: b, allowMultipleAllocations: true, capacity: {rate: {value: 5}}}, {name: c}]",
			"availableDevices: 2, unavailableDevices: 0, shareableSummary: {fullyAvailableDevices: 1, partiallyAvailableDevices: 1, " +
				"capacity: [{name: rate, total: 10, consumed: 3, available: 7}]}",
		},
		"partitioned": {
			counters + "devices: [" + partition("a", "half", "4") + ", " + partition("b", "half", "4") + ", " + partition("c", "full", "8") + "]",
			"availableDevices: 2, unavailableDevices: 0, partitionSummary: [{attribute: d/profile, type: full, total: 1, allocatable: 0}, " +
				"{attribute: d/profile, type: half, total: 2, allocatable: 1}]",
		},
		"unequal partitions": {
			counters + "devices: [" + partition("a", "half", "4") + ", " + partition("b", "half", "5") + ", {name: c}]",
			`availableDevices: 2, unavailableDevices: 0, validationError: 'PartitionCostMismatch: the devices of type "half" consume different counters'`,
		},
	} {
		slice := parse[resourcev1.ResourceSlice](t, "spec: {driver: d, pool: {name: p, resourceSliceCount: 1}, "+test.slice+"}")
		p := pool{slices: []*resourcev1.ResourceSlice{slice}, claims: []*resourcev1.ResourceClaim{claim}}
		want := parse[resourcev1alpha3.PoolStatus](t, "{driver: d, poolName: p, resourceSliceCount: 1, totalDevices: 3, allocatedDevices: 1, "+test.want+"}")
		if diff := cmp.Diff(*want, p.status("")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if slice.Spec.Pool.ResourceSliceCount++; p.complete() {
			t.Errorf("%s: one slice of two is complete", name)
		}
	}
}
