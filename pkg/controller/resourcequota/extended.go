package resourcequota

import (
	"cmp"
	"slices"
	"strings"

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
	// podClaims files each claim that the scheduler made for a pod under the pod's key.
	podClaims *index.ByKeys[*resourcev1.ResourceClaim]

	// covered is, for each such pod, the part of its claim that the pod is charged for already.
	// coveredIn has the running sums of that, by namespace. The controller's lock guards both.
	covered   map[cache.ObjectName]corev1.ResourceList
	coveredIn map[string]corev1.ResourceList
}

func newExtendedResources(config Config) (*extendedResources, error) {
	podClaims, err := index.NewByKeys(config.DeviceClaims, "reeve.dev/extended-resource-claim",
		func(claim *resourcev1.ResourceClaim) []string {
			if pod := owningPod(claim); pod != nil {
				return []string{cache.NewObjectName(claim.Namespace, pod.Name).String()}
			}
			return nil
		})
	return &extendedResources{
		config: config, podClaims: podClaims,
		covered: map[cache.ObjectName]corev1.ResourceList{}, coveredIn: map[string]corev1.ResourceList{},
	}, err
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
	return slices.DeleteFunc(x.podClaims.Under(cache.MetaObjectToName(pod).String()),
		func(claim *resourcev1.ResourceClaim) bool { return owningPod(claim).UID != pod.UID })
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
func (x *extendedResources) usage(namespace string, total corev1.ResourceList) corev1.ResourceList {
	return quota.SubtractWithNonNegativeResult(x.amounts(total), x.coveredIn[namespace])
}

// updateCovered brings the running sums in line with one pod and its claims. ended is as for PodCharge.
func (x *extendedResources) updateCovered(key cache.ObjectName, ended bool) {
	old, current := x.covered[key], x.coveredBy(key, ended)
	if len(old) == 0 && len(current) == 0 {
		return
	}
	if x.covered[key] = current; len(current) == 0 {
		delete(x.covered, key)
	}
	total := quota.RemoveZeros(quota.Add(quota.Subtract(x.coveredIn[key.Namespace], old), current))
	if x.coveredIn[key.Namespace] = total; len(total) == 0 {
		delete(x.coveredIn, key.Namespace)
	}
}

// coveredBy returns the lesser of a pod's request and its own claim.
func (x *extendedResources) coveredBy(key cache.ObjectName, ended bool) corev1.ResourceList {
	pod, found := index.Get(x.config.Pods, key)
	if !found {
		return nil
	}
	claims := x.claimsOf(pod)
	name := ownClaim(pod, claims)
	i := slices.IndexFunc(claims, func(claim *resourcev1.ResourceClaim) bool { return claim.Name == name })
	if i < 0 {
		return nil
	}
	claimed := x.amounts(DeviceClaimCharge(claims[i]).Amounts)
	excess := quota.SubtractWithNonNegativeResult(claimed, PodCharge(pod, ended).Amounts)
	return quota.RemoveZeros(quota.Subtract(claimed, excess))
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
