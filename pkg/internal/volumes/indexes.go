package volumes

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// The shared caches.
type (
	// Informer is that of PersistentVolumes.
	Informer = cache.TypedSharedIndexInformer[*corev1.PersistentVolume]
	// ClaimInformer is that of PersistentVolumeClaims.
	ClaimInformer = cache.TypedSharedIndexInformer[*corev1.PersistentVolumeClaim]
)

// ClaimKey returns the claim that a volume names. Its name is empty if there is none.
func ClaimKey(volume *corev1.PersistentVolume) cache.ObjectName {
	if volume.Spec.ClaimRef == nil {
		return cache.ObjectName{}
	}
	return cache.NewObjectName(volume.Spec.ClaimRef.Namespace, volume.Spec.ClaimRef.Name)
}

// BoundTo reports whether a volume names this very claim, and not only one of its name.
func BoundTo(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) bool {
	return volume != nil && claim != nil && ClaimKey(volume) == cache.MetaObjectToName(claim) &&
		volume.Spec.ClaimRef.UID == claim.UID
}

// IndexByClaim files each volume under the namespace and name in its claimRef.
func IndexByClaim(volumes Informer) (*index.ByKeys[*corev1.PersistentVolume], error) {
	return index.NewByKeys(volumes, "reeve.dev/claim", func(volume *corev1.PersistentVolume) []string {
		if volume.Spec.ClaimRef == nil {
			return nil
		}
		return []string{ClaimKey(volume).String()}
	})
}

// IndexClaimsByVolume files each claim under its volumeName.
func IndexClaimsByVolume(claims ClaimInformer) (*index.ByKeys[*corev1.PersistentVolumeClaim], error) {
	return index.NewByKeys(claims, "reeve.dev/volume", func(claim *corev1.PersistentVolumeClaim) []string {
		if claim.Spec.VolumeName == "" {
			return nil
		}
		return []string{claim.Spec.VolumeName}
	})
}

// IndexPodsByClaim files each pod under the namespace and name of each of its claims.
func IndexPodsByClaim(pods podcache.Informer) (*index.ByKeys[*podcache.Pod], error) {
	return index.NewByKeys(pods, "reeve.dev/claim", func(pod *podcache.Pod) (keys []string) {
		for _, claim := range ClaimsOf(pod) {
			keys = append(keys, claim.String())
		}
		return keys
	})
}

// ClaimsOf returns the claims that a pod names.
func ClaimsOf(pod *podcache.Pod) (keys []cache.ObjectName) {
	for _, volume := range pod.StorageOrNone().Claims {
		keys = append(keys, cache.NewObjectName(pod.Namespace, volume.Claim))
	}
	return keys
}

// SameUse reports whether two versions of a pod, either of which may be nil, need the same of their volumes.
func SameUse(old, pod *podcache.Pod) bool {
	return old != nil && pod != nil && old.UID == pod.UID && old.NodeName == pod.NodeName &&
		old.StorageOrNone().Terminated == pod.StorageOrNone().Terminated
}

// About returns what a recorder needs to know of a volume.
func About(volume *corev1.PersistentVolume) *corev1.ObjectReference {
	return notice.About(corev1.SchemeGroupVersion.WithKind("PersistentVolume"), volume)
}

// AboutClaim returns what a recorder needs to know of a claim.
func AboutClaim(claim *corev1.PersistentVolumeClaim) *corev1.ObjectReference {
	return notice.About(corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), claim)
}
