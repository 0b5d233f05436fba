// Package devices is what the controllers of dynamic resource allocation share.
package devices

import (
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/staging/index"
)

// The shared caches.
type (
	// ClaimInformer is that of ResourceClaims.
	ClaimInformer = cache.TypedSharedIndexInformer[*resourcev1.ResourceClaim]
	// SliceInformer is that of ResourceSlices.
	SliceInformer = cache.TypedSharedIndexInformer[*resourcev1.ResourceSlice]
	// RuleInformer is that of DeviceTaintRules.
	RuleInformer = cache.TypedSharedIndexInformer[*resourcev1.DeviceTaintRule]
)

// Pool names a pool of devices.
type Pool struct {
	Driver, Name string
}

// String is unique, since a driver's name has no slash.
func (p Pool) String() string { return p.Driver + "/" + p.Name }

// PoolOf returns the pool that a slice is part of.
func PoolOf(slice *resourcev1.ResourceSlice) Pool {
	return Pool{Driver: slice.Spec.Driver, Name: slice.Spec.Pool.Name}
}

// PoolOfResult returns the pool of an allocated device.
func PoolOfResult(result *resourcev1.DeviceRequestAllocationResult) Pool {
	return Pool{Driver: result.Driver, Name: result.Pool}
}

// Current returns those of a pool's slices that have its highest generation. The others are left over.
func Current(pool []*resourcev1.ResourceSlice) []*resourcev1.ResourceSlice {
	var newest int64
	for _, slice := range pool {
		newest = max(newest, slice.Spec.Pool.Generation)
	}
	return slices.DeleteFunc(slices.Clone(pool),
		func(slice *resourcev1.ResourceSlice) bool { return slice.Spec.Pool.Generation < newest })
}

// Selects reports whether a rule taints a device. No selector selects nothing, and an empty one everything.
func Selects(rule *resourcev1.DeviceTaintRule, pool Pool, device string) bool {
	s := rule.Spec.DeviceSelector
	return s != nil && ptr.Deref(s.Driver, pool.Driver) == pool.Driver && ptr.Deref(s.Pool, pool.Name) == pool.Name &&
		ptr.Deref(s.Device, device) == device
}

// Allocated returns the devices that a claim, which may be nil, has been given.
func Allocated(claim *resourcev1.ResourceClaim) []resourcev1.DeviceRequestAllocationResult {
	if claim == nil || claim.Status.Allocation == nil {
		return nil
	}
	return claim.Status.Allocation.Devices.Results
}

// IsPod reports whether a claim's consumer is a pod.
func IsPod(consumer resourcev1.ResourceClaimConsumerReference) bool {
	return consumer.APIGroup == "" && consumer.Resource == "pods"
}

// ReservedFor reports whether a claim is reserved for the consumer with this UID.
func ReservedFor(claim *resourcev1.ResourceClaim, uid types.UID) bool {
	return slices.ContainsFunc(claim.Status.ReservedFor,
		func(consumer resourcev1.ResourceClaimConsumerReference) bool { return consumer.UID == uid })
}

// IndexSlices files each slice under its pool.
func IndexSlices(informer SliceInformer) (*index.ByKeys[*resourcev1.ResourceSlice], error) {
	return index.NewByKeys(informer, "reeve.dev/pool",
		func(slice *resourcev1.ResourceSlice) []string { return []string{PoolOf(slice).String()} })
}

// IndexClaimsByPool files each claim under the pools of its devices.
func IndexClaimsByPool(informer ClaimInformer) (*index.ByKeys[*resourcev1.ResourceClaim], error) {
	return index.NewByKeys(informer, "reeve.dev/pool", func(claim *resourcev1.ResourceClaim) (pools []string) {
		for _, result := range Allocated(claim) {
			pools = append(pools, PoolOfResult(&result).String())
		}
		return pools
	})
}

// IndexClaimsByConsumer files each claim under the UIDs that it is reserved for.
func IndexClaimsByConsumer(informer ClaimInformer) (*index.ByKeys[*resourcev1.ResourceClaim], error) {
	return index.NewByKeys(informer, "reeve.dev/consumer", func(claim *resourcev1.ResourceClaim) (uids []string) {
		for _, consumer := range claim.Status.ReservedFor {
			uids = append(uids, string(consumer.UID))
		}
		return uids
	})
}
