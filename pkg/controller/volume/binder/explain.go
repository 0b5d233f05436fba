package binder

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/labels"
	storagehelpers "k8s.io/component-helpers/storage/volume"
)

// Explanation is what the binder makes of a claim that is not Bound.
type Explanation struct {
	// Reason is that of the claim's event. It is empty if the binder has a write to make.
	Reason, Message string
	// Misfits says, by name, why each volume of the claim's class that is free or reserved for it does not serve.
	Misfits map[string]string
	// MissingClass is the claim's class if that does not exist, and Provisioner the one that it waits for.
	MissingClass, Provisioner string
}

// Explain applies the binder's rules to all volumes and classes. unscheduled names the claim's pods that have no Node.
func Explain(
	claim *corev1.PersistentVolumeClaim, all []*corev1.PersistentVolume, classes []*storagev1.StorageClass,
	unscheduled []string,
) Explanation {
	if name := claim.Spec.VolumeName; name != "" || completed(claim) {
		volume := find(all, func(volume *corev1.PersistentVolume) bool { return volume.Name == name })
		if plan := planNamed(claim, volume); plan.notice.Reason != "" || volume != nil {
			return Explanation{Reason: plan.notice.Reason, Message: plan.notice.Message}
		}
		return Explanation{Reason: "VolumeMissing", Message: "The volume that it names, " + name + ", does not exist"}
	}
	className := storagehelpers.GetPersistentVolumeClaimClass(claim)
	class := find(classes, func(class *storagev1.StorageClass) bool { return class.Name == className })
	misfits := map[string]string{}
	for _, volume := range all {
		reserved := storagehelpers.IsVolumeBoundToClaim(volume, claim)
		if !reserved && (volume.Spec.ClaimRef != nil || storagehelpers.GetPersistentVolumeClass(volume) != className) {
			continue
		}
		switch why := mismatch(volume, claim); {
		case why != "":
			misfits[volume.Name] = why
		case !reserved && !selectorOf(claim).Matches(labels.Set(volume.Labels)):
			misfits[volume.Name] = "the claim's selector does not match it"
		case reserved || !waitsForConsumer(class):
			return Explanation{}
		}
	}
	plan := planUnmatched(unmatched{
		claim: claim, class: class, defaultClass: defaultClass(classes), unscheduled: unscheduled, provision: true,
	})
	if plan.provisioner != "" && plan.provisioner != claim.Annotations[storagehelpers.AnnStorageProvisioner] {
		return Explanation{}
	}
	e := Explanation{
		Reason: plan.notice.Reason, Message: plan.notice.Message, Misfits: misfits, Provisioner: plan.provisioner,
	}
	if class == nil {
		e.MissingClass = className
	}
	return e
}

func find[T any](objects []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(objects, matches); i >= 0 {
		return objects[i]
	}
	return nil
}
