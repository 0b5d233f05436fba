package attachdetach

import (
	"fmt"
	"slices"
	"strings"
	"time"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/podwrite"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
)

const failedAttach = "FailedAttachVolume"

func (p *plan) warn(use volumes.Use, message string) {
	p.notices = append(p.notices, notice.Warning(failedAttach, message).To(podwrite.About(use.Pod)))
}

// titleOf is what a pod's owner calls the volume.
func titleOf(use volumes.Use) string {
	if use.PersistentVolume != nil {
		return use.PersistentVolume.Name
	}
	return use.Volume
}

func attachFailed(use volumes.Use, why string) string {
	return fmt.Sprintf("Cannot attach volume %q: %s", titleOf(use), why)
}

// waitingForDetach names no pod of another namespace.
func waitingForDetach(use volumes.Use, blockers []*site) string {
	var neighbours, holders []string
	strangers := 0
	for _, blocker := range blockers {
		for _, other := range blocker.uses {
			if other.Pod.Namespace == use.Pod.Namespace {
				neighbours = append(neighbours, other.Pod.Name)
			} else {
				strangers++
			}
		}
	}
	if slices.Sort(neighbours); len(neighbours) > 0 {
		holders = append(holders, "pod(s) "+strings.Join(slices.Compact(neighbours), ", "))
	}
	if strangers > 0 {
		holders = append(holders, fmt.Sprintf("%d pod(s) in other namespaces", strangers))
	}
	why := "it is still attached to another Node"
	if len(holders) > 0 {
		why = "it is used on another Node by " + strings.Join(holders, " and ")
	} else if name := lastingAttachment(blockers); name != "" {
		why = "it is held by VolumeAttachment " + name + ", which Reeve has not made and will not delete"
	}
	return fmt.Sprintf("Waiting for detach for volume %q: %s", titleOf(use), why)
}

// lastingAttachment returns the name of an attachment that only a person or its maker can remove, or "".
func lastingAttachment(blockers []*site) string {
	for _, blocker := range blockers {
		if blocker.unadopted && blocker.attachment.DeletionTimestamp == nil {
			return blocker.attachment.Name
		}
	}
	return ""
}

// attacherProblem says why an attachment is not usable, if that deserves an event. If it will after a time, left is that.
func attacherProblem(attachment *storagev1.VolumeAttachment, now time.Time) (problem string, left time.Duration) {
	since, failure, work := attachment.CreationTimestamp, attachment.Status.AttachError, "attach"
	if attachment.DeletionTimestamp != nil {
		since, failure, work = *attachment.DeletionTimestamp, attachment.Status.DetachError, "finish an earlier detach of"
	}
	if failure != nil {
		return fmt.Sprintf("%s has failed to %s it: %s", attachment.Spec.Attacher, work, failure.Message), 0
	}
	if left = since.Add(silenceLimit).Sub(now); left > 0 {
		return "", left
	}
	return fmt.Sprintf("timed out waiting for the external-attacher of %s to %s it", attachment.Spec.Attacher, work), 0
}
