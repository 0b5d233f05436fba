package resourcequota

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

// Share returns what an object of ResourceOf(key) adds to that key of a quota. A pod must be compact.
func Share(
	spec *corev1.ResourceQuotaSpec,
	key corev1.ResourceName,
	obj metav1.Object,
	now time.Time,
) resource.Quantity {
	charge := Charge{Traits: Traits{resource: ResourceOf(key)}, Amounts: corev1.ResourceList{key: number(1)}}
	switch obj := obj.(type) {
	case *podcache.Pod:
		ends := PodChargeEnds(obj)
		charge = PodCharge(obj, !ends.IsZero() && now.After(ends))
	case *corev1.Service:
		charge = ServiceCharge(obj)
	case *corev1.PersistentVolumeClaim:
		charge = VolumeClaimCharge(obj)
	case *resourcev1.ResourceClaim:
		charge = DeviceClaimCharge(obj)
	}
	if !charge.Traits.InScope(spec) {
		return resource.Quantity{}
	}
	return charge.Amounts[key]
}
