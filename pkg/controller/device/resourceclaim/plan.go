package resourceclaim

import (
	"cmp"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reeve-k8s/reeve/pkg/internal/devices"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// done reports whether a pod will never run again.
func done(pod *podcache.Pod) bool {
	return pod.Terminal() || pod.DeletionTimestamp != nil && pod.NodeName == ""
}

func groupOf(pod *podcache.Pod) string {
	if pod.Scheduling == nil {
		return ""
	}
	return pod.Scheduling.PodGroup
}

// sharedWithGroup reports whether a pod's entry stands for a claim of its PodGroup.
func sharedWithGroup(entry podcache.DeviceClaim, group *unstructured.Unstructured) bool {
	entries, _, _ := unstructured.NestedSlice(group.Object, "spec", "resourceClaims")
	return slices.ContainsFunc(entries, func(item any) bool {
		fields, _ := item.(map[string]any)
		return fields["name"] == entry.Name && fields["resourceClaimTemplateName"] == entry.Template
	})
}

// namePrefix leaves room for the API server's suffix within 63 characters, and cuts both parts in proportion.
func namePrefix(pod, entry string) string {
	const longest = 57
	whole := len(pod) + len(entry) + 2
	if whole <= longest {
		return pod + "-" + entry + "-"
	}
	// One character at least, since no name begins or ends with a dash.
	cut := func(part string) string { return part[:max(1, len(part)*longest/whole)] }
	return strings.TrimRight(cut(pod), ".") + "-" + cut(entry)
}

// madeFor returns the claim that was made for an entry and has yet to be recorded, or nil. owned are the pod's claims.
func madeFor(entry podcache.DeviceClaim, owned []*resourcev1.ResourceClaim) *resourcev1.ResourceClaim {
	owned = slices.DeleteFunc(slices.Clone(owned), func(claim *resourcev1.ResourceClaim) bool {
		return claim.Annotations[resourcev1.PodResourceClaimAnnotation] != entry.Name
	})
	if len(owned) == 0 {
		return nil
	}
	return slices.MinFunc(owned, func(a, b *resourcev1.ResourceClaim) int { return cmp.Compare(a.Name, b.Name) })
}

// needsReservation is for a pod that has got its Node without the scheduler, which would have reserved the claim.
func needsReservation(pod *podcache.Pod, entry podcache.DeviceClaim, claim *resourcev1.ResourceClaim) bool {
	return pod.NodeName != "" && claim != nil && claim.Status.Allocation != nil &&
		(entry.Template == "" || metav1.IsControlledBy(claim, pod)) && !devices.ReservedFor(claim, pod.UID) &&
		len(claim.Status.ReservedFor) < resourcev1.ResourceClaimReservedForMaxSize
}

// release is what is to be taken from a claim, in this order.
type release struct {
	// status is nil if it stays as it is.
	status        *resourcev1.ResourceClaimStatus
	dropFinalizer bool
}

// planRelease takes the UIDs of the pods that are done, gone or replaced. It leaves alone an unreserved claim that is
// not being deleted, since the scheduler may be half-way through allocating it.
func planRelease(claim *resourcev1.ResourceClaim, finished []types.UID) (r release) {
	status := claim.Status.DeepCopy()
	status.ReservedFor = slices.DeleteFunc(
		status.ReservedFor,
		func(consumer resourcev1.ResourceClaimConsumerReference) bool {
			return slices.Contains(finished, consumer.UID)
		},
	)
	shrunk := len(status.ReservedFor) < len(claim.Status.ReservedFor)
	// The finalizer shows that the scheduler has made the allocation.
	r.dropFinalizer = len(status.ReservedFor) == 0 && slices.Contains(claim.Finalizers, resourcev1.Finalizer) &&
		(shrunk || claim.DeletionTimestamp != nil)
	if r.dropFinalizer {
		status.Allocation, status.Devices = nil, nil
	}
	if shrunk || r.dropFinalizer && claim.Status.Allocation != nil {
		r.status = status
	}
	return r
}

func owningPod(claim *resourcev1.ResourceClaim) *metav1.OwnerReference {
	if owner := metav1.GetControllerOfNoCopy(claim); owner != nil && owner.APIVersion == "v1" && owner.Kind == "Pod" {
		return owner
	}
	return nil
}
