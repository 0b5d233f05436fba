package pvcprotection

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/update"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// Finalizer is put on each claim by the API server's admission.
const Finalizer = "kubernetes.io/pvc-protection"

type step string

const (
	nothing  step = ""
	protect  step = "protect"
	markUsed step = "mark used"
	// The other two rest on the absence of a pod, which no cache can prove.
	markUnused step = "mark unused"
	release    step = "release"
)

func (s step) needsProof() bool { return s == markUnused || s == release }

// plan takes the pods that name the claim. tracksUse is whether claims have the condition Unused.
func plan(claim *corev1.PersistentVolumeClaim, pods []*podcache.Pod, tracksUse bool) step {
	switch {
	case update.Unprotected(claim, Finalizer):
		return protect
	case update.HeldBy(claim, Finalizer):
		if slices.ContainsFunc(pods, func(pod *podcache.Pod) bool { return holds(pod, claim) }) {
			return nothing
		}
		return release
	case !tracksUse || claim.DeletionTimestamp != nil || claim.Status.Phase != corev1.ClaimBound:
		return nothing
	}
	used := slices.ContainsFunc(pods, func(pod *podcache.Pod) bool {
		return !pod.Storage.Terminated && names(pod, claim, true)
	})
	switch unused := unusedCondition(claim); {
	case used && (unused == "" || unused == corev1.ConditionTrue):
		return markUsed
	case !used && unused != corev1.ConditionTrue:
		return markUnused
	}
	return nothing
}

// holds reports whether a pod keeps a deleted claim, which even a finished one does. A pod whose kubelet is done with it
// lets its ephemeral claims go, or its deletion in the foreground would wait for them, and they for it.
func holds(pod *podcache.Pod, claim *corev1.PersistentVolumeClaim) bool {
	shutDown := pod.DeletionTimestamp != nil && ptr.Equal(pod.DeletionGracePeriodSeconds, new(int64(0)))
	return pod.NodeName != "" && names(pod, claim, !shutDown)
}

func names(pod *podcache.Pod, claim *corev1.PersistentVolumeClaim, ephemeralToo bool) bool {
	return slices.ContainsFunc(pod.Storage.Claims, func(volume podcache.VolumeClaim) bool {
		return volume.Claim == claim.Name && (!volume.Ephemeral || ephemeralToo && metav1.IsControlledBy(claim, pod))
	})
}

func isUnused(c corev1.PersistentVolumeClaimCondition) bool {
	return c.Type == corev1.PersistentVolumeClaimUnused
}

func unusedCondition(claim *corev1.PersistentVolumeClaim) corev1.ConditionStatus {
	if i := slices.IndexFunc(claim.Status.Conditions, isUnused); i >= 0 {
		return claim.Status.Conditions[i].Status
	}
	return ""
}

// marked returns the claim with the condition Unused. Clean-up tools go by its time, so it is only for a flip.
func marked(claim *corev1.PersistentVolumeClaim, used bool, now time.Time) *corev1.PersistentVolumeClaim {
	condition := corev1.PersistentVolumeClaimCondition{
		Type: corev1.PersistentVolumeClaimUnused, LastTransitionTime: metav1.NewTime(now),
		Status: corev1.ConditionTrue, Reason: "NoPodsUsingPVC", Message: "No pod uses the claim",
	}
	if used {
		condition.Status, condition.Reason, condition.Message = corev1.ConditionFalse, "PodUsingPVC", "A pod uses the claim"
	}
	claim = claim.DeepCopy()
	claim.Status.Conditions = append(slices.DeleteFunc(claim.Status.Conditions, isUnused), condition)
	return claim
}
