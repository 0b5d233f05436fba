package fakestorage

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// provision makes a volume as soon as the binder asks for one.
func (s *Storage) provision(ctx context.Context, key cache.ObjectName) error {
	claim, err := s.factory.Core().V1().PersistentVolumeClaims().Lister().PersistentVolumeClaims(key.Namespace).Get(key.Name)
	if err != nil || claim.Spec.VolumeName != "" || claim.Annotations["volume.kubernetes.io/storage-provisioner"] != Driver {
		return err
	} else if s.has(SilentProvisioner, key.Namespace) {
		s.claims.AddAfter(key, retry)
		return nil
	}
	name := claim.Namespace + "-" + string(claim.UID)
	_, err = s.client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": Driver}},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: Driver, VolumeHandle: name}},
			Capacity:               claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: *claim.Spec.StorageClassName,
			ClaimRef:                      &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
		},
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// reclaim deletes a Released volume. A real provisioner would not look at the claim, as this one does to judge.
func (s *Storage) reclaim(ctx context.Context, key cache.ObjectName) error {
	volume, err := s.factory.Core().V1().PersistentVolumes().Lister().Get(key.Name)
	if err != nil || volume.Status.Phase != corev1.VolumeReleased || DiskOf(volume).Handle == "" ||
		volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return err
	}
	ref := volume.Spec.ClaimRef
	claim, err := s.client.CoreV1().PersistentVolumeClaims(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err == nil && claim.UID == ref.UID && (claim.Spec.VolumeName == "" || claim.Spec.VolumeName == volume.Name) {
		s.tb.Errorf("Data loss: %s is deleted, though claim %s has it", volume.Name, ref.Name)
	} else if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	s.mu.Lock()
	attached := len(s.attached[DiskOf(volume).Name]) > 0
	s.mu.Unlock()
	if attached {
		s.volumes.AddAfter(key, retry)
		return nil
	}
	return s.client.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, *metav1.NewPreconditionDeleteOptions(string(volume.UID)))
}

// publish is the attacher. Each call takes one step, whose event brings the key back.
func (s *Storage) publish(ctx context.Context, key cache.ObjectName) error {
	client := s.client.StorageV1().VolumeAttachments()
	attachment, err := client.Get(ctx, key.Name, metav1.GetOptions{})
	switch {
	case err != nil || attachment.Spec.Attacher != Driver:
	case s.has(SilentAttacher, attachment.Spec.NodeName):
		s.attachments.AddAfter(key, retry)
	case attachment.DeletionTimestamp == nil && attachment.Status.Attached:
	case attachment.DeletionTimestamp == nil && len(attachment.Finalizers) == 0:
		attachment.Finalizers = []string{"external-attacher/disks-test"}
		_, err = client.Update(ctx, attachment, metav1.UpdateOptions{})
	case s.has(FailingAttacher, attachment.Spec.NodeName):
		s.attachments.AddAfter(key, retry)
		err = s.reportFailure(ctx, attachment)
	case attachment.DeletionTimestamp != nil:
		s.detach(attachment)
		attachment.Finalizers = nil
		_, err = client.Update(ctx, attachment, metav1.UpdateOptions{})
	default:
		err = s.attach(ctx, attachment)
	}
	return err
}

func (s *Storage) reportFailure(ctx context.Context, attachment *storagev1.VolumeAttachment) (err error) {
	failure := &attachment.Status.AttachError
	if attachment.DeletionTimestamp != nil {
		failure = &attachment.Status.DetachError
	}
	if *failure == nil {
		*failure = &storagev1.VolumeError{Message: "the cloud is down"}
		_, err = s.client.StorageV1().VolumeAttachments().UpdateStatus(ctx, attachment, metav1.UpdateOptions{})
	}
	return err
}

func (s *Storage) attach(ctx context.Context, attachment *storagev1.VolumeAttachment) error {
	volume, err := s.client.CoreV1().PersistentVolumes().Get(ctx, *attachment.Spec.Source.PersistentVolumeName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	disk := DiskOf(volume)
	if attachment.Name != disk.Attachment(attachment.Spec.NodeName) {
		s.tb.Errorf("No kubelet would find the attachment %s of %s", attachment.Name, disk.Name)
	}
	s.mu.Lock()
	// A cloud takes a disk from a machine that is off.
	for node := range s.attached[disk.Name] {
		if s.troubles.Has([2]string{string(PoweredOff), node}) {
			s.attached[disk.Name].Delete(node)
		}
	}
	s.add(s.attached, disk, attachment.Spec.NodeName, "attached")
	s.published[attachment.UID] = disk
	s.mu.Unlock()
	attachment.Status = storagev1.VolumeAttachmentStatus{Attached: true}
	_, err = s.client.StorageV1().VolumeAttachments().UpdateStatus(ctx, attachment, metav1.UpdateOptions{})
	return err
}

func (s *Storage) detach(attachment *storagev1.VolumeAttachment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name, node := s.published[attachment.UID].Name, attachment.Spec.NodeName
	if s.mounted[name].Has(node) {
		s.tb.Errorf("Data loss: %s is detached from %s, where it is mounted", name, node)
	}
	s.attached[name].Delete(node)
}
