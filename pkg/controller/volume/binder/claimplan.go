package binder

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
)

// HostPathProvisioner is the one provisioner that stock has built in. It works on the manager's own disk.
const HostPathProvisioner = "kubernetes.io/host-path"

// claimPlan is what is to become of a claim.
type claimPlan struct {
	// phase is empty if the status stays as it is. Bound means to bind the claim.
	phase corev1.PersistentVolumeClaimPhase
	// class and provisioner are to be written, if they are set.
	class, provisioner string
	notice             notice.Notice
	// refused is set if stock could do more.
	refused bool
}

func completed(claim *corev1.PersistentVolumeClaim) bool {
	return metav1.HasAnnotation(claim.ObjectMeta, storagehelpers.AnnBindCompleted)
}

// planNamed is for a claim that names its volume, or has been bound. volume is nil if there is no such volume.
func planNamed(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) claimPlan {
	lost := func(reason, message string) claimPlan {
		return claimPlan{phase: corev1.ClaimLost, notice: notice.Warning(reason, message)}
	}
	pending := func(reason, why string) claimPlan {
		message := fmt.Sprintf("Cannot bind to requested volume %q: %s", volume.Name, why)
		return claimPlan{phase: corev1.ClaimPending, notice: notice.Warning(reason, message)}
	}
	switch {
	case volumes.BoundTo(volume, claim):
		return claimPlan{phase: corev1.ClaimBound}
	case completed(claim) && volume == nil:
		return lost("ClaimLost", "The claim was bound, and its PersistentVolume is gone")
	case completed(claim) && volume.Spec.ClaimRef != nil:
		return lost("ClaimMisbound", "The claim was bound, and its PersistentVolume now belongs to another")
	case volume == nil:
		return claimPlan{phase: corev1.ClaimPending}
	case claim.DeletionTimestamp != nil:
		return claimPlan{} // the volume would be released at once
	case completed(claim) || storagehelpers.IsVolumeBoundToClaim(volume, claim):
		return claimPlan{phase: corev1.ClaimBound}
	case volume.Spec.ClaimRef != nil:
		return pending("FailedBinding", "it is already bound to a different claim")
	}
	if why := namedMismatch(volume, claim); why != "" {
		return pending("VolumeMismatch", why)
	}
	return claimPlan{phase: corev1.ClaimBound}
}

// unmatched is a claim for which there is no volume.
type unmatched struct {
	claim *corev1.PersistentVolumeClaim
	// class is nil if the claim has none, or it does not exist.
	class        *storagev1.StorageClass
	defaultClass string
	// unscheduled names the pods that use the claim, and have no Node.
	unscheduled []string
	provision   bool
}

func planUnmatched(u unmatched) claimPlan {
	plan := claimPlan{phase: corev1.ClaimPending}
	className := storagehelpers.GetPersistentVolumeClaimClass(u.claim)
	delayed := waitsForConsumer(u.class) && !storagehelpers.IsDelayBindingProvisioning(u.claim)
	switch {
	case !storagehelpers.PersistentVolumeClaimHasClass(u.claim) && u.defaultClass != "":
		plan.class = u.defaultClass
	case delayed && len(u.unscheduled) > 0:
		plan.notice = notice.Normal("WaitForPodScheduled",
			"Waiting for the scheduler to place "+strings.Join(u.unscheduled, ", "))
	case delayed:
		plan.notice = notice.Normal("WaitForFirstConsumer", "Waiting for a first pod to use the claim")
	case className == "":
		plan.notice = notice.Normal("FailedBinding", "No PersistentVolume fits the claim, and it has no storage class")
	case !u.provision:
	case u.class == nil:
		plan.notice = notice.Warning("ProvisioningFailed", fmt.Sprintf("StorageClass %q does not exist", className))
	default:
		plan.provisioner, plan.notice = provisionerOf(u.class)
		plan.refused = u.class.Provisioner == HostPathProvisioner
	}
	return plan
}

func provisionerOf(class *storagev1.StorageClass) (string, notice.Notice) {
	provisioner := cmp.Or(volumes.DriverFor(class.Provisioner), class.Provisioner)
	switch {
	case provisioner == HostPathProvisioner:
		return "", notice.Warning("ProvisioningFailed",
			"Reeve does not provision host paths. Create a PersistentVolume, or use a class with an external provisioner")
	case volumes.InTree(provisioner):
		return "", notice.Warning("ProvisioningFailed",
			fmt.Sprintf("No PersistentVolume fits the claim, and %q provisions none", provisioner))
	}
	return provisioner, notice.Normal("ExternalProvisioning", fmt.Sprintf(
		"Waiting for the external provisioner %q to create a volume. If that takes long, check that it runs",
		provisioner))
}

// claimStatus returns a claim's status in a phase. volume is nil unless that is Bound.
func claimStatus(
	claim *corev1.PersistentVolumeClaim, phase corev1.PersistentVolumeClaimPhase, volume *corev1.PersistentVolume,
) corev1.PersistentVolumeClaimStatus {
	status := claim.Status
	status.Phase = phase
	if volume == nil {
		status.AccessModes, status.Capacity, status.CurrentVolumeAttributesClassName = nil, nil, nil
		return status
	}
	status.AccessModes = volume.Spec.AccessModes
	// From then on, the resizer and the kubelet report these. To copy them later would fake the end of their work.
	if claim.Status.Phase != phase {
		status.Capacity = volume.Spec.Capacity
		if size, err := resource.ParseQuantity(volume.Annotations[volumes.PreResizeCapacity]); err == nil {
			status.Capacity = corev1.ResourceList{corev1.ResourceStorage: size}
		}
	}
	if claim.Status.Phase == corev1.ClaimPending {
		status.CurrentVolumeAttributesClassName = volume.Spec.VolumeAttributesClassName
	}
	return status
}

// migratedTo returns the annotation that tells a CSI driver to look after an in-tree plugin's object, and whether the
// object has another. The value is empty if it should have none.
func migratedTo(annotations map[string]string, provisionerKeys ...string) (value string, differs bool) {
	for _, key := range provisionerKeys {
		if provisioner, found := annotations[key]; found {
			value = volumes.DriverFor(provisioner)
			return value, value != annotations[storagehelpers.AnnMigratedTo]
		}
	}
	return "", false
}

func setMigratedTo(meta *metav1.ObjectMeta, value string) {
	if delete(meta.Annotations, storagehelpers.AnnMigratedTo); value != "" {
		metav1.SetMetaDataAnnotation(meta, storagehelpers.AnnMigratedTo, value)
	}
}
