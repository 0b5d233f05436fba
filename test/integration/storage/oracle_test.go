package storage

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/test/internal/fakestorage"
	"github.com/reeve-k8s/reeve/test/internal/history"
)

// byHand is an annotation that a test changes along with a write that only a person may make, or sets before such a deletion.
const byHand = "test.reeve.dev/by-hand"

// store holds the objects of one type by namespace and name.
type store[T metav1.Object] map[cache.ObjectName]T

func (s store[T]) get(namespace, name string) T { return s[cache.NewObjectName(namespace, name)] }

// place is one disk at one Node.
type place struct {
	disk corev1.UniqueVolumeName
	node string
}

// write is one change of an object.
type write struct {
	object string
	// sameVolumesAttached is set for an update of a Node that leaves that list the same as a set.
	sameVolumesAttached bool
}

func (w write) String() string { return w.object }

// oracle is what etcd holds at one revision, and what it has to remember of earlier ones.
type oracle struct {
	mu     sync.Mutex
	writes []write

	volumes      store[*corev1.PersistentVolume]
	claims       store[*corev1.PersistentVolumeClaim]
	pods         store[*corev1.Pod]
	nodes        store[*corev1.Node]
	attachments  store[*storagev1.VolumeAttachment]
	classes      store[*storagev1.VolumeAttributesClass]
	deviceClaims store[*resourcev1.ResourceClaim]

	// disks has that of each volume that has ever been, by the volume's name and by its own.
	disks map[string]fakestorage.Disk
	// reserved are the volumes that got their claim's UID after they were made, and scrubbed those that a recycler has emptied.
	reserved, scrubbed sets.Set[string]
	// volumeNames has that of each claim that has ever been.
	volumeNames map[types.UID]string
	// holders are the objects that used one when it was deleted.
	holders map[types.UID]sets.Set[types.UID]
	// vacated are the places whose last pod has left, and that have seen neither a detach nor a pod's start since.
	vacated sets.Set[place]
	// wanted are the places that each unterminated pod has needed.
	wanted map[types.UID]sets.Set[place]
	// fenced is set for each Node that was last seen to be out of service.
	fenced map[string]bool
}

func newOracle() *oracle {
	return &oracle{
		volumes:      store[*corev1.PersistentVolume]{},
		claims:       store[*corev1.PersistentVolumeClaim]{},
		pods:         store[*corev1.Pod]{},
		nodes:        store[*corev1.Node]{},
		attachments:  store[*storagev1.VolumeAttachment]{},
		classes:      store[*storagev1.VolumeAttributesClass]{},
		deviceClaims: store[*resourcev1.ResourceClaim]{},
		disks:        map[string]fakestorage.Disk{},
		reserved:     sets.New[string](),
		scrubbed:     sets.New[string](),
		volumeNames:  map[types.UID]string{},
		holders:      map[types.UID]sets.Set[types.UID]{},
		vacated:      sets.New[place](),
		wanted:       map[types.UID]sets.Set[place]{},
		fenced:       map[string]bool{},
	}
}

func (o *oracle) judge(change history.Change) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.dropFormerClassUsers()
	switch obj := change.Object.(type) {
	case *corev1.PersistentVolume:
		disk := fakestorage.DiskOf(obj)
		o.disks[obj.Name], o.disks[string(disk.Name)] = disk, disk
		return record(o, o.volumes, obj, change.Deleted, o.judgeVolume)
	case *corev1.PersistentVolumeClaim:
		return record(o, o.claims, obj, change.Deleted, o.judgeClaim)
	case *corev1.Pod:
		return record(o, o.pods, obj, change.Deleted, o.judgePod)
	case *corev1.Node:
		return record(o, o.nodes, obj, change.Deleted, o.judgeNode)
	case *storagev1.VolumeAttachment:
		return record(o, o.attachments, obj, change.Deleted, o.judgeAttachment)
	case *storagev1.VolumeAttributesClass:
		return record(o, o.classes, obj, change.Deleted, o.judgeClass)
	case *resourcev1.ResourceClaim:
		return record(o, o.deviceClaims, obj, change.Deleted, o.judgeDeviceClaim)
	}
	return nil
}

// record stores a write, and judges it. old is nil for a create, and current for a delete.
func record[T metav1.Object](o *oracle, objects store[T], obj T, deleted bool, judge func(old, current T) error) error {
	key := cache.MetaObjectToName(obj)
	old, existed := objects[key]
	o.writes = append(o.writes, write{
		object:              reflect.TypeFor[T]().Elem().Name() + " " + key.String(),
		sameVolumesAttached: existed && !deleted && sameVolumesAttached(old, obj),
	})
	if objects[key] = obj; deleted {
		delete(objects, key)
	}
	err := judge(old, objects[key])
	if existed && old.GetAnnotations()[byHand] != obj.GetAnnotations()[byHand] {
		return nil
	}
	return err
}

func (o *oracle) writesSince(n int) []write {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.writes[n:])
}

// broken returns an error if an invariant does not hold.
func broken(invariant int, when bool, format string, args ...any) error {
	if !when {
		return nil
	}
	return fmt.Errorf("invariant %d: %w", invariant, fmt.Errorf(format, args...))
}

func claimUID(volume *corev1.PersistentVolume) types.UID {
	if volume == nil || volume.Spec.ClaimRef == nil {
		return ""
	}
	return volume.Spec.ClaimRef.UID
}

// claimOf returns the very claim that a volume names, or nil.
func (o *oracle) claimOf(volume *corev1.PersistentVolume) *corev1.PersistentVolumeClaim {
	if claimUID(volume) != "" {
		if claim := o.claims.get(
			volume.Spec.ClaimRef.Namespace,
			volume.Spec.ClaimRef.Name,
		); claim != nil &&
			claim.UID == claimUID(volume) {
			return claim
		}
	}
	return nil
}

// stillClaimed reports whether a volume's claim exists, and is not bound elsewhere.
func (o *oracle) stillClaimed(volume *corev1.PersistentVolume) bool {
	claim := o.claimOf(volume)
	return claim != nil && (claim.Spec.VolumeName == "" || claim.Spec.VolumeName == volume.Name)
}

func fits(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) bool {
	return volume.DeletionTimestamp == nil && claim.Spec.StorageClassName != nil &&
		volume.Spec.StorageClassName == *claim.Spec.StorageClassName &&
		ptr.Equal(volume.Spec.VolumeAttributesClassName, claim.Spec.VolumeAttributesClassName) &&
		volume.Spec.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) >= 0 &&
		sets.New(volume.Spec.AccessModes...).HasAll(claim.Spec.AccessModes...)
}

func (o *oracle) judgeVolume(old, volume *corev1.PersistentVolume) error {
	switch {
	case old == nil:
		return nil
	case volume == nil || !slices.Contains(volume.Finalizers, "kubernetes.io/pv-protection") && volume.DeletionTimestamp != nil:
		return broken(7, old.Status.Phase == corev1.VolumeBound, "a Bound volume has lost its protection")
	case claimUID(old) == claimUID(volume):
		releasing := volume.Status.Phase == corev1.VolumeReleased && old.Status.Phase != corev1.VolumeReleased
		return broken(3, releasing && o.stillClaimed(volume), "it is Released, and its claim has it")
	case claimUID(old) != "":
		elsewhere := !slices.Contains([]string{"", old.Name}, o.volumeNames[claimUID(old)])
		defer o.scrubbed.Delete(old.Name)
		return broken(
			1,
			claimUID(volume) != "" || !elsewhere && !o.scrubbed.Has(old.Name),
			"it was for %s, and is for %q",
			claimUID(old),
			claimUID(volume),
		)
	}
	var errs []error
	for _, other := range o.volumes {
		second := other.Name != volume.Name && claimUID(other) == claimUID(volume) && o.reserved.Has(other.Name) &&
			other.DeletionTimestamp == nil
		errs = append(errs, broken(1, second, "its claim has been given %s too", other.Name))
	}
	o.reserved.Insert(volume.Name)
	claim := o.claimOf(volume)
	return errors.Join(
		append(
			errs,
			broken(
				2,
				old.Spec.ClaimRef == nil && claim != nil && !completed(claim) && !fits(old, claim),
				"it does not fit its claim",
			),
		)...)
}

func completed(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Annotations["pv.kubernetes.io/bind-completed"] != ""
}

// claimFor returns the claim that a pod's volume leads to, or nil. An ephemeral one must be the pod's own.
func (o *oracle) claimFor(pod *corev1.Pod, source corev1.Volume) *corev1.PersistentVolumeClaim {
	claim := o.claims.get(pod.Namespace, fakestorage.ClaimName(pod, source))
	if claim != nil && source.Ephemeral != nil && !metav1.IsControlledBy(claim, pod) {
		return nil
	}
	return claim
}

// holds is false for an ephemeral claim once the kubelet is done with its pod.
func holds(pod *corev1.Pod, claim *corev1.PersistentVolumeClaim) bool {
	shutDown := ptr.Equal(pod.DeletionGracePeriodSeconds, new(int64(0)))
	return pod.Namespace == claim.Namespace && slices.ContainsFunc(pod.Spec.Volumes, func(source corev1.Volume) bool {
		return fakestorage.ClaimName(pod, source) == claim.Name &&
			(source.Ephemeral == nil || !shutDown && metav1.IsControlledBy(claim, pod))
	})
}

// users returns the scheduled pods that hold a claim.
func (o *oracle) users(claim *corev1.PersistentVolumeClaim) sets.Set[types.UID] {
	users := sets.New[types.UID]()
	for _, pod := range o.pods {
		if pod.Spec.NodeName != "" && holds(pod, claim) {
			users.Insert(pod.UID)
		}
	}
	return users
}

// judgeDeletion takes what uses an object now. A user that has come since the deletion began may lose the race.
func (o *oracle) judgeDeletion(old metav1.Object, terminating, gone bool, users sets.Set[types.UID]) error {
	if old.GetDeletionTimestamp() == nil && (terminating || gone) {
		o.holders[old.GetUID()] = users
	}
	return broken(
		7,
		gone && old.GetAnnotations()[byHand] == "" && len(users.Intersection(o.holders[old.GetUID()])) > 0,
		"it is gone, and its user is not",
	)
}

func (o *oracle) judgeClaim(old, claim *corev1.PersistentVolumeClaim) error {
	if claim == nil {
		return o.judgeDeletion(old, true, true, o.users(old))
	} else if o.volumeNames[claim.UID] = claim.Spec.VolumeName; old == nil {
		return nil
	}
	for _, pod := range o.pods {
		if holds(pod, claim) {
			o.noteNeeds(pod)
		}
	}
	volume := o.volumes.get("", claim.Spec.VolumeName)
	binding := claim.Spec.VolumeName != old.Spec.VolumeName || completed(claim) && !completed(old)
	losing := claim.Status.Phase == corev1.ClaimLost && old.Status.Phase != corev1.ClaimLost
	return errors.Join(
		o.judgeDeletion(old, claim.DeletionTimestamp != nil, false, o.users(claim)),
		broken(2, binding && claimUID(volume) != claim.UID, "it is bound to a volume that is for %q", claimUID(volume)),
		broken(
			3,
			losing && volume != nil && (volume.Spec.ClaimRef == nil || claimUID(volume) == claim.UID),
			"it is Lost, and its volume is there",
		),
	)
}

// classUsers returns the volumes that name an attributes class, and the claims that do in their spec or their status.
func (o *oracle) classUsers(class string) sets.Set[types.UID] {
	users := sets.New[types.UID]()
	for _, volume := range o.volumes {
		if ptr.Deref(volume.Spec.VolumeAttributesClassName, "") == class {
			users.Insert(volume.UID)
		}
	}
	for _, claim := range o.claims {
		change := claim.Status.ModifyVolumeStatus
		if ptr.Deref(claim.Spec.VolumeAttributesClassName, "") == class ||
			ptr.Deref(claim.Status.CurrentVolumeAttributesClassName, "") == class ||
			change != nil && change.TargetVolumeAttributesClassName == class {
			users.Insert(claim.UID)
		}
	}
	return users
}

// dropFormerClassUsers has a user that leaves a deleted class, and comes back to it, count as a new one.
func (o *oracle) dropFormerClassUsers() {
	for _, class := range o.classes {
		if class.DeletionTimestamp != nil {
			o.holders[class.UID] = o.holders[class.UID].Intersection(o.classUsers(class.Name))
		}
	}
}

func (o *oracle) judgeClass(old, class *storagev1.VolumeAttributesClass) error {
	if old == nil {
		return nil
	}
	return o.judgeDeletion(old, class != nil && class.DeletionTimestamp != nil, class == nil, o.classUsers(old.Name))
}

// judgeRecycler takes the name of the pod's volume. Only the success of the latest recycler counts as a scrub.
func (o *oracle) judgeRecycler(name string, old, pod *corev1.Pod) error {
	if old != nil {
		if pod != nil && pod.Status.Phase == corev1.PodSucceeded {
			o.scrubbed.Insert(name)
		}
		return nil
	}
	o.scrubbed.Delete(name)
	volume := o.volumes.get("", name)
	return broken(3, volume != nil && (claimUID(volume) == "" || o.stillClaimed(volume)),
		"it empties a volume that is free, or that its claim has")
}

func (o *oracle) judgeDeviceClaim(old, claim *resourcev1.ResourceClaim) (err error) {
	if old == nil {
		for _, other := range o.deviceClaims {
			twin := other != claim && claim.GenerateName != "" && other.GenerateName == claim.GenerateName &&
				reflect.DeepEqual(other.OwnerReferences, claim.OwnerReferences)
			err = errors.Join(err, broken(8, twin, "its pod has %s already", other.Name))
		}
		return err
	}
	for _, consumer := range old.Status.ReservedFor {
		pod := o.pods.get(old.Namespace, consumer.Name)
		taken := claim == nil || claim.Status.Allocation == nil || !slices.Contains(claim.Status.ReservedFor, consumer)
		err = errors.Join(
			err,
			broken(
				8,
				taken && pod != nil && pod.UID == consumer.UID && !terminated(pod),
				"it is taken from %s, which can run",
				consumer.Name,
			),
		)
	}
	return err
}
