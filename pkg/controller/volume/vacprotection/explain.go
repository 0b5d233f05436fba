package vacprotection

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Finalizer is the one that this controller removes.
const Finalizer = finalizer

// HeldByVolume reports whether a volume keeps a class from being removed.
func HeldByVolume(class string, volume *corev1.PersistentVolume) bool {
	return slices.Contains(classesOfVolume(volume), class)
}

// HeldByClaim is HeldByVolume for a claim.
func HeldByClaim(class string, claim *corev1.PersistentVolumeClaim) bool {
	return slices.Contains(classesOfClaim(claim), class)
}
