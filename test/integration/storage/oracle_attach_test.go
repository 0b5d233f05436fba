package storage

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/test/internal/fakestorage"
)

func terminated(pod *corev1.Pod) bool {
	running := slices.ContainsFunc(
		pod.Status.ContainerStatuses,
		func(c corev1.ContainerStatus) bool { return c.State.Running != nil },
	)
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed ||
		pod.DeletionTimestamp != nil && !running
}

// needs returns the places that a pod wants, and whether all of its claims are bound.
func (o *oracle) needs(pod *corev1.Pod) (places sets.Set[place], resolved bool) {
	places, resolved = sets.New[place](), true
	for _, source := range pod.Spec.Volumes {
		if fakestorage.ClaimName(pod, source) == "" || terminated(pod) || pod.Spec.NodeName == "" {
			continue
		}
		claim := o.claimFor(pod, source)
		if claim == nil || claim.Status.Phase != corev1.ClaimBound {
			resolved = false
		} else if disk := o.disks[claim.Spec.VolumeName]; disk.Name != "" {
			places.Insert(place{disk.Name, pod.Spec.NodeName})
		}
	}
	return places, resolved
}

func (o *oracle) noteNeeds(pod *corev1.Pod) {
	places, _ := o.needs(pod)
	o.wanted[pod.UID] = places.Union(o.wanted[pod.UID])
}

func (o *oracle) judgePod(old, pod *corev1.Pod) error {
	if volume, isRecycler := strings.CutPrefix(cmp.Or(pod, old).Name, fakestorage.RecyclerPrefix); isRecycler {
		return o.judgeRecycler(volume, old, pod)
	}
	if pod != nil && !terminated(pod) {
		o.noteNeeds(pod)
		if old != nil && old.Status.Phase != corev1.PodRunning && pod.Status.Phase == corev1.PodRunning {
			o.vacated = o.vacated.Difference(o.wanted[pod.UID])
		}
	} else if old != nil {
		for at := range o.wanted[old.UID] {
			if !o.isWanted(at) {
				o.vacated.Insert(at)
			}
		}
		delete(o.wanted, old.UID)
	}
	return nil
}

func (o *oracle) isWanted(at place) bool {
	for _, pod := range o.pods {
		if places, _ := o.needs(pod); pod.Spec.NodeName == at.node && places.Has(at) {
			return true
		}
	}
	return false
}

func lists(node *corev1.Node, disk corev1.UniqueVolumeName) bool {
	return node != nil &&
		slices.ContainsFunc(node.Status.VolumesAttached, func(entry corev1.AttachedVolume) bool { return entry.Name == disk })
}

// sameVolumesAttached is false for anything but Nodes.
func sameVolumesAttached(old, current metav1.Object) bool {
	node, isNode := current.(*corev1.Node)
	return isNode && sets.New(node.Status.VolumesAttached...).Equal(sets.New(old.(*corev1.Node).Status.VolumesAttached...))
}

func (o *oracle) diskOf(attachment *storagev1.VolumeAttachment) fakestorage.Disk {
	if name := attachment.Spec.Source.PersistentVolumeName; name != nil {
		return o.disks[*name]
	}
	return fakestorage.Disk{}
}

func (o *oracle) usable(disk fakestorage.Disk, node string) bool {
	attachment := o.attachments.get("", disk.Attachment(node))
	return attachment != nil && attachment.Status.Attached && attachment.DeletionTimestamp == nil
}

// judgeExclusive is for a disk that has just been given to a Node.
func (o *oracle) judgeExclusive(disk fakestorage.Disk, node string, attachmentsToo bool) (err error) {
	for _, other := range o.nodes {
		err = errors.Join(
			err,
			broken(4, disk.Exclusive && other.Name != node && lists(other, disk.Name), "%s is on %s too", disk.Name, other.Name),
		)
	}
	for _, other := range o.attachments {
		at := other.Spec.NodeName
		abandoned := other.DeletionTimestamp != nil && other.Status.DetachError != nil &&
			(o.fenced[at] || o.nodes.get("", at) == nil)
		second := attachmentsToo && disk.Exclusive && o.diskOf(other) == disk && at != node && !abandoned
		err = errors.Join(err, broken(4, second, "%s has an attachment for %s too", disk.Name, at))
	}
	return err
}

func (o *oracle) judgeNode(old, node *corev1.Node) (err error) {
	if node == nil || old == nil {
		return nil
	}
	o.fenced[node.Name] = slices.ContainsFunc(
		node.Spec.Taints,
		func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeOutOfService },
	)
	for _, entry := range node.Status.VolumesAttached {
		if disk := o.disks[string(entry.Name)]; !lists(old, entry.Name) {
			err = errors.Join(err, o.judgeExclusive(disk, node.Name, false),
				broken(5, disk.Handle != "" && !o.usable(disk, node.Name), "%s is listed, and not attached", disk.Name))
		}
	}
	for _, entry := range old.Status.VolumesAttached {
		disk := o.disks[string(entry.Name)]
		// An entry that has lost its attachment is only put right.
		if lists(node, entry.Name) || disk.Handle != "" && !o.usable(disk, node.Name) {
			continue
		}
		inUse := slices.Contains(node.Status.VolumesInUse, entry.Name)
		err = errors.Join(err, broken(6, inUse && !o.fenced[node.Name], "%s is unlisted while it is in use", entry.Name),
			broken(6, inUse && o.isWanted(place{disk.Name, node.Name}), "%s is taken from a pod that wants it", entry.Name))
	}
	return err
}

func (o *oracle) judgeAttachment(old, attachment *storagev1.VolumeAttachment) error {
	if old == nil {
		return o.judgeExclusive(o.diskOf(attachment), attachment.Spec.NodeName, true)
	}
	at := place{o.diskOf(old).Name, old.Spec.NodeName}
	if old.DeletionTimestamp != nil || attachment != nil && attachment.DeletionTimestamp == nil ||
		old.Annotations[byHand] != "" ||
		at.disk == "" {
		return nil
	}
	// A pod that comes after the decision may lose the race. But then another must have left, for there to be a decision.
	defer o.vacated.Delete(at)
	return errors.Join(broken(6, lists(o.nodes.get("", at.node), at.disk), "%s is detached while it is listed", at.disk),
		broken(6, o.isWanted(at) && !o.vacated.Has(at), "%s is detached while it is wanted", at.disk))
}
