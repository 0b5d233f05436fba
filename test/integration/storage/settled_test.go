package storage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/test/internal/fakestorage"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// settle waits until the world's objects leave nothing for a controller or a fake to do, and describes them.
func (w world) settle() (state []string) {
	w.T.Helper()
	harness.Eventually(w.T, func(ctx context.Context) error {
		if err := w.history.CatchUp(ctx); err != nil {
			return err
		}
		o := w.oracle
		o.mu.Lock()
		defer o.mu.Unlock()
		state = w.describe()
		return errors.Join(w.unsettledClaims(), w.unsettledVolumes(), w.unsettledPods(), w.unsettledNodes(),
			w.unsettledClasses(), w.unsettledDevices())
	})
	return state
}

func (w world) has(obj metav1.Object) bool {
	return obj.GetNamespace() == w.Name || strings.HasPrefix(obj.GetName(), w.Name)
}

func pending(when bool, format string, args ...any) error {
	if when {
		return fmt.Errorf(format, args...)
	}
	return nil
}

func (w world) unsettledClaims() (err error) {
	o := w.oracle
	for _, claim := range o.claims {
		if !w.has(claim) {
			continue
		}
		servable := strings.HasSuffix(*claim.Spec.StorageClassName, "-dynamic")
		for _, volume := range o.volumes {
			servable = servable || (volume.Spec.ClaimRef == nil || claimUID(volume) == claim.UID) && fits(volume, claim)
		}
		terminating := claim.DeletionTimestamp != nil
		err = errors.Join(
			err,
			pending(terminating && len(o.users(claim)) == 0, "claim %s has yet to go", claim.Name),
			pending(
				(completed(claim) || servable && !terminating) && claim.Status.Phase != corev1.ClaimBound,
				"claim %s is %s",
				claim.Name,
				claim.Status.Phase,
			),
		)
	}
	return err
}

func (w world) unsettledVolumes() (err error) {
	o := w.oracle
	for _, volume := range o.volumes {
		want := corev1.VolumeAvailable
		switch claim := o.claimOf(volume); {
		case !w.has(volume):
			continue
		case claim != nil && claim.DeletionTimestamp != nil && claim.Spec.VolumeName == "":
			want = volume.Status.Phase // a bind that a deletion has cut short
		case o.stillClaimed(volume):
			want = corev1.VolumeBound
		case claimUID(volume) != "" && claim == nil:
			want = corev1.VolumeReleased
		}
		deletable := want == corev1.VolumeReleased &&
			volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete &&
			len(w.placesOf(o.disks[volume.Name].Name)) == 0
		recyclable := want == corev1.VolumeReleased &&
			volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRecycle
		err = errors.Join(err, pending(recyclable, "volume %s has yet to be recycled", volume.Name))
		err = errors.Join(
			err,
			pending(volume.Status.Phase != want, "volume %s is %s, and not %s", volume.Name, volume.Status.Phase, want),
			pending(
				deletable || volume.DeletionTimestamp != nil && want != corev1.VolumeBound,
				"volume %s has yet to go",
				volume.Name,
			),
		)
	}
	return err
}

// placesOf returns the Nodes that list a disk, or have an attachment of it.
func (w world) placesOf(disk corev1.UniqueVolumeName) sets.Set[string] {
	nodes := sets.New[string]()
	for _, node := range w.oracle.nodes {
		if lists(node, disk) {
			nodes.Insert(node.Name)
		}
	}
	for _, attachment := range w.oracle.attachments {
		if w.oracle.diskOf(attachment).Name == disk {
			nodes.Insert(attachment.Spec.NodeName)
		}
	}
	return nodes
}

func (w world) unsettledPods() (err error) {
	o := w.oracle
	for _, pod := range o.pods {
		if !w.has(pod) {
			continue
		}
		err = errors.Join(err, pending(pod.DeletionTimestamp != nil, "pod %s has yet to go", pod.Name))
		for _, source := range pod.Spec.Volumes {
			err = errors.Join(
				err,
				pending(source.Ephemeral != nil && o.claimFor(pod, source) == nil, "pod %s has no claim", pod.Name),
			)
		}
		places, _ := o.needs(pod)
		for at := range places {
			elsewhere := o.disks[string(at.disk)].Exclusive && len(w.placesOf(at.disk).Delete(at.node)) > 0
			// A kubelet starts no pod on a claim that is being deleted.
			usable := o.claimFor(pod, pod.Spec.Volumes[0]).DeletionTimestamp == nil
			err = errors.Join(
				err,
				pending(
					!elsewhere && (!lists(o.nodes.get("", at.node), at.disk) || usable && pod.Status.Phase != corev1.PodRunning),
					"pod %s waits for %s",
					pod.Name,
					at.disk,
				),
			)
		}
	}
	return err
}

func (w world) unsettledNodes() (err error) {
	o := w.oracle
	for name, disk := range o.disks {
		if name != string(disk.Name) || !strings.Contains(name, w.Name) {
			continue
		}
		for node := range w.placesOf(disk.Name) {
			at, listed := place{disk.Name, node}, lists(o.nodes.get("", node), disk.Name)
			// A pod whose claim leads nowhere may keep an attachment. So may the loss of the volume, across a restart.
			kept := w.mayBeInUse(disk, node) || !listed && w.volumeOf(disk) == nil
			err = errors.Join(err, pending(!kept && (!listed || !o.isWanted(at)), "%s is on %s", disk.Name, node))
		}
	}
	return err
}

func (w world) unsettledClasses() (err error) {
	for _, class := range w.oracle.classes {
		if w.has(class) && class.DeletionTimestamp != nil {
			err = errors.Join(err, pending(len(w.oracle.classUsers(class.Name)) == 0, "class %s has yet to go", class.Name))
		}
	}
	return err
}

// unsettledDevices knows only claims that are made from a template.
func (w world) unsettledDevices() (err error) {
	o := w.oracle
	for _, pod := range o.pods {
		unrecorded := w.has(pod) && !terminated(pod) && len(pod.Status.ResourceClaimStatuses) < len(pod.Spec.ResourceClaims)
		err = errors.Join(err, pending(unrecorded, "pod %s has no device claim", pod.Name))
	}
	for _, claim := range o.deviceClaims {
		owner := metav1.GetControllerOf(claim)
		if !w.has(claim) || owner == nil || w.underStock && w.isSpent(claim) {
			continue
		}
		pod, reserved := o.pods.get(claim.Namespace, owner.Name), len(claim.Status.ReservedFor) > 0
		err = errors.Join(
			err,
			pending(
				claim.DeletionTimestamp != nil || pod != nil && terminated(pod),
				"device claim %s has yet to go",
				claim.Name,
			),
			pending(
				reserved != (pod != nil && claim.Status.Allocation != nil),
				"device claim %s is reserved: %t",
				claim.Name,
				reserved,
			),
		)
	}
	return err
}

// isSpent reports whether a device claim holds nothing, and its pod has finished or gone. An intended difference: stock
// deletes a finished pod's claim and then makes it anew, for as long as the pod exists. Reeve only deletes it.
func (w world) isSpent(claim *resourcev1.ResourceClaim) bool {
	pod := w.oracle.pods.get(claim.Namespace, metav1.GetControllerOf(claim).Name)
	return (pod == nil || terminated(pod)) && claim.Status.Allocation == nil && len(claim.Finalizers) == 0
}

func (w world) volumeOf(disk fakestorage.Disk) *corev1.PersistentVolume {
	for _, volume := range w.oracle.volumes {
		if w.oracle.disks[volume.Name] == disk {
			return volume
		}
	}
	return nil
}

// mayBeInUse reports whether a disk has lost its claim or its volume, and a pod on a Node may have had it through that.
func (w world) mayBeInUse(disk fakestorage.Disk, node string) bool {
	volume := w.volumeOf(disk)
	if w.oracle.claimOf(volume) != nil {
		return false
	}
	for _, pod := range w.oracle.pods {
		if _, resolved := w.oracle.needs(pod); resolved || pod.Spec.NodeName != node {
			continue
		}
		if volume == nil || slices.ContainsFunc(pod.Spec.Volumes, func(source corev1.Volume) bool {
			return volume.Spec.ClaimRef != nil && fakestorage.ClaimName(pod, source) == volume.Spec.ClaimRef.Name
		}) {
			return true
		}
	}
	return false
}

// describe leaves out what two managers need not agree on: names that hold a UID, and which of two waiting Nodes comes
// first. A volume is known by its size.
func (w world) describe() (lines []string) {
	o := w.oracle
	keys := func(annotations map[string]string) []string { return slices.Sorted(maps.Keys(annotations)) }
	for _, claim := range o.claims {
		if w.has(claim) {
			lines = append(
				lines,
				fmt.Sprintln("claim", claim.Name, claim.Status.Phase, claim.Status.Capacity.Storage(), claim.Status.AccessModes,
					keys(claim.Annotations), claim.Finalizers, claim.DeletionTimestamp != nil),
			)
		}
	}
	for _, volume := range o.volumes {
		if w.has(volume) {
			claim := ""
			if volume.Spec.ClaimRef != nil {
				claim = volume.Spec.ClaimRef.Name
			}
			lines = append(
				lines,
				fmt.Sprintln("volume", volume.Spec.Capacity.Storage(), volume.Status.Phase, claim, keys(volume.Annotations),
					volume.Finalizers, volume.DeletionTimestamp != nil, "on", len(w.placesOf(o.disks[volume.Name].Name)), "Nodes"),
			)
		}
	}
	lines = append(lines, w.describeSidelines()...)
	slices.Sort(lines)
	return lines
}

func (w world) describeSidelines() (lines []string) {
	o := w.oracle
	add := func(parts ...any) { lines = append(lines, strings.ReplaceAll(fmt.Sprintln(parts...), w.Name, "$NS")) }
	for _, class := range o.classes {
		if w.has(class) {
			add("class", class.Name, class.Finalizers, class.DeletionTimestamp != nil)
		}
	}
	for _, claim := range o.claims {
		if class := claim.Status.CurrentVolumeAttributesClassName; w.has(claim) && class != nil {
			add("claim", claim.Name, "has the class", *class)
		}
		if owner := metav1.GetControllerOf(claim); w.has(claim) && owner != nil {
			add("claim", claim.Name, "belongs to", owner.Kind, owner.Name, *owner.BlockOwnerDeletion)
		}
	}
	for _, claim := range o.deviceClaims {
		if w.has(claim) && !w.isSpent(claim) {
			add("device claim", claim.GenerateName, claim.Annotations, claim.Finalizers, metav1.GetControllerOf(claim).Name,
				"allocated:", claim.Status.Allocation != nil, "consumers:", len(claim.Status.ReservedFor))
		}
	}
	return lines
}
