package binder

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
)

// mismatch says why a volume cannot serve a claim, whoever has chosen it. It is empty if it can.
func mismatch(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) string {
	switch {
	case volume.DeletionTimestamp != nil:
		return "it is being deleted"
	case volume.Spec.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) < 0:
		return "it is too small"
	}
	return kindMismatch(volume, claim)
}

// kindMismatch is the part of mismatch that is the same for all volumes of one kind.
func kindMismatch(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) string {
	lacks := func(mode corev1.PersistentVolumeAccessMode) bool {
		return !slices.Contains(volume.Spec.AccessModes, mode)
	}
	switch {
	case ptr.Deref(volume.Spec.VolumeAttributesClassName, "") != ptr.Deref(claim.Spec.VolumeAttributesClassName, ""):
		return "it has another volumeAttributesClassName"
	case storagehelpers.CheckVolumeModeMismatches(&claim.Spec, &volume.Spec):
		return "it has another volumeMode"
	case slices.ContainsFunc(claim.Spec.AccessModes, lacks):
		return "it lacks one of the claim's accessModes"
	}
	return ""
}

// namedMismatch is mismatch for a free volume that the claim names.
func namedMismatch(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) string {
	if storagehelpers.GetPersistentVolumeClass(volume) != storagehelpers.GetPersistentVolumeClaimClass(claim) {
		return "it has another storageClassName"
	}
	return mismatch(volume, claim)
}

// selectorOf returns what a claim asks of a free volume's labels.
func selectorOf(claim *corev1.PersistentVolumeClaim) labels.Selector {
	if claim.Spec.Selector == nil {
		return labels.Everything()
	}
	selector, err := metav1.LabelSelectorAsSelector(claim.Spec.Selector)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

// free reports whether any claim may take a volume.
func free(volume *corev1.PersistentVolume) bool {
	return volume != nil && volume.Spec.ClaimRef == nil && volume.Status.Phase == corev1.VolumeAvailable &&
		volume.DeletionTimestamp == nil
}

// compareFit puts first the volume that wastes least.
func compareFit(a, b *corev1.PersistentVolume) int {
	return cmp.Or(cmp.Compare(len(a.Spec.AccessModes), len(b.Spec.AccessModes)),
		a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage()), cmp.Compare(a.Name, b.Name))
}

// bestReserved chooses among the volumes whose claimRef has the claim's name. One that has its UID too comes first,
// so that a bind which was cut short goes on with the same volume.
func bestReserved(naming []*corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	var begun, others []*corev1.PersistentVolume
	for _, volume := range naming {
		switch {
		case !storagehelpers.IsVolumeBoundToClaim(volume, claim) || mismatch(volume, claim) != "":
		case volumes.BoundTo(volume, claim):
			begun = append(begun, volume)
		default:
			others = append(others, volume)
		}
	}
	for _, candidates := range [][]*corev1.PersistentVolume{begun, others} {
		if len(candidates) > 0 {
			return slices.MinFunc(candidates, compareFit)
		}
	}
	return nil
}

// defaultClass returns the newest default class, or "".
func defaultClass(classes []*storagev1.StorageClass) string {
	defaults := slices.DeleteFunc(slices.Clone(classes), func(class *storagev1.StorageClass) bool {
		return class.Annotations["storageclass.kubernetes.io/is-default-class"] != "true" &&
			class.Annotations["storageclass.beta.kubernetes.io/is-default-class"] != "true"
	})
	if len(defaults) == 0 {
		return ""
	}
	return slices.MinFunc(defaults, func(a, b *storagev1.StorageClass) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}).Name
}

func waitsForConsumer(class *storagev1.StorageClass) bool {
	return class != nil && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
}
