package resourcequota

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// extendedResources charges the devices of ResourceClaims to the extended resources that their classes provide.
type extendedResources struct {
	config Config
	// podClaims files each claim that the scheduler made for a pod under the pod's UID, and under its namespace.
	podClaims *index.ByKeys[*resourcev1.ResourceClaim]
}

func newExtendedResources(config Config) (*extendedResources, error) {
	podClaims, err := index.NewByKeys(config.DeviceClaims, "reeve.dev/extended-resource-claim",
		func(claim *resourcev1.ResourceClaim) []string {
			if pod := owningPod(claim); pod != nil {
				return []string{claim.Namespace, claim.Namespace + "/" + string(pod.UID)}
			}
			return nil
		})
	return &extendedResources{config: config, podClaims: podClaims}, err
}

// owningPod returns nil unless the claim says that it stands for a pod's extended resources.
func owningPod(claim *resourcev1.ResourceClaim) *metav1.OwnerReference {
	owner := metav1.GetControllerOfNoCopy(claim)
	if claim.Annotations[resourcev1.ExtendedResourceClaimAnnotation] != "true" ||
		owner == nil || owner.APIVersion != "v1" || owner.Kind != "Pod" {
		return nil
	}
	return owner
}

func (x *extendedResources) claimsOf(pod *podcache.Pod) []*resourcev1.ResourceClaim {
	return x.podClaims.Under(pod.Namespace + "/" + string(pod.UID))
}

// amounts returns the extended resources that numbers of devices come to.
func (x *extendedResources) amounts(devices corev1.ResourceList) corev1.ResourceList {
	amounts := corev1.ResourceList{}
	for key, count := range devices {
		className, isDevices := strings.CutSuffix(string(key), corev1.ResourceClaimsPerClass)
		if !isDevices {
			continue
		}
		amounts[corev1.ResourceName(corev1.ResourceImplicitExtendedClaimsPerClass+className)] = count
		class, found := index.Get(x.config.DeviceClasses, cache.ObjectName{Name: className})
		if found && class.Spec.ExtendedResourceName != nil {
			named := corev1.ResourceName(requestsPrefix + *class.Spec.ExtendedResourceName)
			amounts[named] = sum(amounts[named], count)
		}
	}
	return amounts
}

// usage returns what the claims in a namespace add to the pods' use. total is the sum of its charges.
func (x *extendedResources) usage(namespace string, total corev1.ResourceList, now time.Time) corev1.ResourceList {
	usage := x.amounts(total)
	for _, claim := range x.podClaims.Under(namespace) {
		owner := owningPod(claim)
		pod, found := index.Get(x.config.Pods, cache.NewObjectName(namespace, owner.Name))
		if !found || pod.UID != owner.UID || ownClaim(pod, x.claimsOf(pod)) != claim.Name {
			continue
		}
		// Only what exceeds the pod's request counts, since the pod is charged for the rest.
		ends := PodChargeEnds(pod)
		requested := PodCharge(pod, !ends.IsZero() && now.After(ends)).Amounts
		claimed := x.amounts(DeviceClaimCharge(claim).Amounts)
		covered := quota.Subtract(claimed, quota.SubtractWithNonNegativeResult(claimed, requested))
		usage = quota.SubtractWithNonNegativeResult(usage, covered)
	}
	return usage
}

// ownClaim returns the name of the one claim that a pod's request covers: the one in its status, or else the oldest.
func ownClaim(pod *podcache.Pod, claims []*resourcev1.ResourceClaim) string {
	if pod.Quota != nil && pod.Quota.ExtendedResourceClaim != "" {
		return pod.Quota.ExtendedResourceClaim
	}
	if len(claims) == 0 {
		return ""
	}
	return slices.MinFunc(claims, func(a, b *resourcev1.ResourceClaim) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	}).Name
}
