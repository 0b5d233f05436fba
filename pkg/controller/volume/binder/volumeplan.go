package binder

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
)

// volumeStep is what a volume's own sync does with it.
type volumeStep string

const (
	makeAvailable volumeStep = "make available"
	// leaveToClaim is for a volume that is bound, or will be. The claim's sync sees to both sides.
	leaveToClaim volumeStep = "leave to the claim"
	release      volumeStep = "release"
	unbind       volumeStep = "unbind"
)

// planVolume takes the claim of the name in the volume's claimRef, or nil.
func planVolume(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) volumeStep {
	switch {
	case volume.Spec.ClaimRef == nil || volume.Spec.ClaimRef.UID == "":
		return makeAvailable
	case !volumes.BoundTo(volume, claim):
		return release
	case claim.Spec.VolumeName == "" || claim.Spec.VolumeName == volume.Name:
		return leaveToClaim
	case metav1.HasAnnotation(volume.ObjectMeta, storagehelpers.AnnDynamicallyProvisioned) &&
		volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete:
		return release // it was made for a claim that has found another
	}
	return unbind
}

func released(volume *corev1.PersistentVolume) bool {
	return volume.Status.Phase == corev1.VolumeReleased || volume.Status.Phase == corev1.VolumeFailed
}

// unbound returns the volume without its claim. A claimRef that a user wrote keeps its name.
func unbound(volume *corev1.PersistentVolume) *corev1.PersistentVolume {
	edited := volume.DeepCopy()
	edited.Spec.ClaimRef.UID = ""
	if metav1.HasAnnotation(volume.ObjectMeta, storagehelpers.AnnBoundByController) {
		edited.Spec.ClaimRef = nil
		delete(edited.Annotations, storagehelpers.AnnBoundByController)
	}
	return edited
}

// reclaimPolicy is Retain for a volume that a CSI driver has taken over, since nothing is left for the binder to do.
func reclaimPolicy(volume *corev1.PersistentVolume) corev1.PersistentVolumeReclaimPolicy {
	if volume.Annotations[storagehelpers.AnnMigratedTo] != "" {
		return corev1.PersistentVolumeReclaimRetain
	}
	return volume.Spec.PersistentVolumeReclaimPolicy
}

// deleterOf returns the provisioner that deletes a volume, or "" if there is none outside the controller manager.
func deleterOf(volume *corev1.PersistentVolume) string {
	switch provisioner := volume.Annotations[storagehelpers.AnnDynamicallyProvisioned]; {
	case volumes.InTree(provisioner):
		return volumes.DriverFor(provisioner)
	case provisioner == "" && volume.Spec.CSI != nil:
		return volume.Spec.CSI.Driver
	default:
		return provisioner
	}
}

// DeletedByStock reports whether stock would remove a volume's folder from its own disk, which Reeve refuses to do.
func DeletedByStock(volume *corev1.PersistentVolume) bool {
	return volume.Spec.HostPath != nil && reclaimPolicy(volume) == corev1.PersistentVolumeReclaimDelete &&
		deleterOf(volume) == ""
}

// whyUndeletable advises Retain, since an in-tree provisioner's volume keeps its finalizer while the policy is Delete.
func whyUndeletable(volume *corev1.PersistentVolume) string {
	if DeletedByStock(volume) {
		return fmt.Sprintf("Reeve does not delete host paths. Remove %q on its machine, "+
			"set the reclaim policy to Retain, and delete the volume", volume.Spec.HostPath.Path)
	}
	return "No provisioner can delete this volume. Remove its data, set the reclaim policy to Retain, and delete the volume"
}

// tidy reports whether a volume has the annotation and the finalizers that its provisioner calls for.
func tidy(volume *corev1.PersistentVolume) bool {
	_, differs := migratedTo(volume.Annotations, storagehelpers.AnnDynamicallyProvisioned)
	return !differs && slices.Equal(finalizersOf(volume), volume.Finalizers)
}

// finalizersOf returns the finalizers that a volume should have. Only one of an in-tree provisioner is the binder's concern.
func finalizersOf(volume *corev1.PersistentVolume) []string {
	const inTree = storagehelpers.PVDeletionInTreeProtectionFinalizer
	provisioner := volume.Annotations[storagehelpers.AnnDynamicallyProvisioned]
	if !volumes.InTree(provisioner) {
		return volume.Finalizers
	}
	migrated := volumes.DriverFor(provisioner) != ""
	needed := !migrated && volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
	finalizers := slices.DeleteFunc(slices.Clone(volume.Finalizers), func(name string) bool {
		return name == inTree && !needed || name == storagehelpers.PVDeletionProtectionFinalizer && !migrated
	})
	if needed && volume.DeletionTimestamp == nil && !slices.Contains(finalizers, inTree) {
		finalizers = append(finalizers, inTree)
	}
	return finalizers
}
