package expander

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
)

// resizerAnnotation names who grows a claim. A resizer ignores a migrated volume's claim until it is named.
const resizerAnnotation = "volume.kubernetes.io/storage-resizer"

// plan is the next write, of the claim's status or of the volume. Its event brings the key back for the one after.
type plan struct {
	claim  *corev1.PersistentVolumeClaim
	volume *corev1.PersistentVolume
	notice notice.Notice
}

func planGrowth(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume, now time.Time) plan {
	if !volumes.BoundTo(volume, claim) || claim.Status.Phase != corev1.ClaimBound {
		return plan{}
	}
	request := claim.Spec.Resources.Requests.Storage()
	growing := request.Cmp(*claim.Status.Capacity.Storage()) > 0
	switch {
	case volume.Spec.FlexVolume != nil && growing:
		return planFlex(claim, volume, metav1.NewTime(now))
	case volume.Spec.FlexVolume != nil && metav1.HasAnnotation(volume.ObjectMeta, volumes.PreResizeCapacity) &&
		claim.Status.Capacity.Storage().Cmp(*volume.Spec.Capacity.Storage()) >= 0:
		volume = volume.DeepCopy()
		delete(volume.Annotations, volumes.PreResizeCapacity)
		return plan{volume: volume}
	case !growing:
		return plan{}
	}
	p := plan{notice: notice.Normal("ExternalExpanding",
		fmt.Sprintf("Waiting for an external resizer to grow the volume to %s", request))}
	if driver := volumes.DriverFor(volumes.PluginOf(volume)); driver != "" {
		p.claim = claim.DeepCopy()
		metav1.SetMetaDataAnnotation(&p.claim.ObjectMeta, resizerAnnotation, driver)
	}
	return p
}

func planFlex(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume, now metav1.Time) plan {
	size, allocated := volume.Spec.Capacity.Storage(), claim.Status.AllocatedResources.Storage()
	block := volume.Spec.VolumeMode != nil && *volume.Spec.VolumeMode == corev1.PersistentVolumeBlock
	stage := claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage]
	claim = claim.DeepCopy()
	switch stage {
	case corev1.PersistentVolumeClaimNodeResizePending, corev1.PersistentVolumeClaimNodeResizeInProgress:
		if metav1.HasAnnotation(volume.ObjectMeta, volumes.PreResizeCapacity) {
			return plan{}
		}
		volume = volume.DeepCopy()
		metav1.SetMetaDataAnnotation(&volume.ObjectMeta, volumes.PreResizeCapacity, claim.Status.Capacity.Storage().String())
		return plan{volume: volume}
	case corev1.PersistentVolumeClaimNodeResizeInfeasible:
		// The kubelet has given up on this size. To ask it again on each of its answers would never end.
		if allocated.Cmp(*claim.Spec.Resources.Requests.Storage()) == 0 {
			return plan{}
		}
	case corev1.PersistentVolumeClaimControllerResizeInProgress: // a resize under way keeps its size
		if size.Cmp(*allocated) < 0 {
			volume = volume.DeepCopy()
			volume.Spec.Capacity[corev1.ResourceStorage] = *allocated
			return plan{volume: volume}
		} else if block {
			return finished(claim, *size)
		}
		setStage(claim, corev1.PersistentVolumeClaimNodeResizePending)
		addCondition(claim, corev1.PersistentVolumeClaimFileSystemResizePending, now,
			"The file system grows when a pod next mounts the volume")
		return plan{claim: claim}
	default:
	}
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, resizerAnnotation, volume.Spec.FlexVolume.Driver)
	if claim.Status.AllocatedResources == nil {
		claim.Status.AllocatedResources = corev1.ResourceList{}
	}
	claim.Status.AllocatedResources[corev1.ResourceStorage] = *claim.Spec.Resources.Requests.Storage()
	setStage(claim, corev1.PersistentVolumeClaimControllerResizeInProgress)
	dropResizeConditions(claim)
	addCondition(claim, corev1.PersistentVolumeClaimResizing, now, "")
	return plan{claim: claim}
}

func finished(claim *corev1.PersistentVolumeClaim, size resource.Quantity) plan {
	claim.Status.Capacity = corev1.ResourceList{corev1.ResourceStorage: size}
	delete(claim.Status.AllocatedResourceStatuses, corev1.ResourceStorage)
	dropResizeConditions(claim)
	return plan{claim: claim, notice: notice.Normal("VolumeResizeSuccessful", "The volume has grown to "+size.String())}
}

func setStage(claim *corev1.PersistentVolumeClaim, stage corev1.ClaimResourceStatus) {
	if claim.Status.AllocatedResourceStatuses == nil {
		claim.Status.AllocatedResourceStatuses = map[corev1.ResourceName]corev1.ClaimResourceStatus{}
	}
	claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage] = stage
}

func addCondition(
	claim *corev1.PersistentVolumeClaim, kind corev1.PersistentVolumeClaimConditionType, now metav1.Time, message string,
) {
	dropConditions(claim, kind)
	claim.Status.Conditions = append(claim.Status.Conditions, corev1.PersistentVolumeClaimCondition{
		Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now, Message: message,
	})
}

func dropResizeConditions(claim *corev1.PersistentVolumeClaim) {
	dropConditions(claim, corev1.PersistentVolumeClaimResizing, corev1.PersistentVolumeClaimFileSystemResizePending,
		corev1.PersistentVolumeClaimControllerResizeError, corev1.PersistentVolumeClaimNodeResizeError)
}

func dropConditions(claim *corev1.PersistentVolumeClaim, kinds ...corev1.PersistentVolumeClaimConditionType) {
	claim.Status.Conditions = slices.DeleteFunc(claim.Status.Conditions,
		func(c corev1.PersistentVolumeClaimCondition) bool { return slices.Contains(kinds, c.Type) })
}
