package binder

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
)

const yes = "yes"

// bind takes those of the four steps that are left. Their order is shared with stock and the scheduler, any of which
// may have begun, and may have to finish.
func (c *Controller) bind(
	ctx context.Context, claim *corev1.PersistentVolumeClaim, cached *corev1.PersistentVolume,
) error {
	key := cache.MetaObjectToName(claim)
	c.claimNotices.Show(key, false)
	volume, err := c.reserve(ctx, cached, claim)
	if err == nil {
		volume, err = c.setVolumePhase(ctx, volume, corev1.VolumeBound, "")
	}
	if err == nil && !completed(claim) {
		if volume == cached { // or else the answer to a write has just shown it
			err = c.confirmReservation(ctx, volume, claim)
		}
		if err == nil {
			claim, err = c.complete(ctx, claim, volume)
		}
	}
	if err == nil {
		_, err = c.setClaimStatus(ctx, claim, corev1.ClaimBound, volume)
	}
	if err != nil {
		c.operations.fail(key)
		return fmt.Errorf("binding volume %s: %w", cached.Name, err)
	}
	c.operations.end(key, c.config.Clock.Now())
	return nil
}

// reserve writes the claim's UID into the volume. The volume's resource version is the only lock.
func (c *Controller) reserve(
	ctx context.Context, volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim,
) (*corev1.PersistentVolume, error) {
	if volumes.BoundTo(volume, claim) {
		return volume, nil
	}
	if err := c.confirmClaim(ctx, claim); err != nil {
		return nil, err
	}
	edited, _, err := storagehelpers.GetBindVolumeToClaim(volume, claim)
	if err != nil {
		return nil, err
	}
	return c.volumeClient.Update(ctx, volume, edited)
}

// confirmClaim reads the claim live. A volume that is reserved for a claim which has gone is released, and destroyed.
func (c *Controller) confirmClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	live, err := c.claimClient.Get(ctx, cache.MetaObjectToName(claim))
	if err == nil && (live == nil || live.ResourceVersion != claim.ResourceVersion) {
		return failure.ErrStale
	}
	return err
}

// confirmReservation reads the volume live, since a claim's volumeName can never change again.
func (c *Controller) confirmReservation(
	ctx context.Context, volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim,
) error {
	live, err := c.volumeClient.Get(ctx, cache.MetaObjectToName(volume))
	if err == nil && !volumes.BoundTo(live, claim) {
		return failure.ErrStale
	}
	return err
}

func (c *Controller) complete(
	ctx context.Context, claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume,
) (*corev1.PersistentVolumeClaim, error) {
	edited := claim.DeepCopy()
	if edited.Spec.VolumeName == "" {
		edited.Spec.VolumeName = volume.Name
		metav1.SetMetaDataAnnotation(&edited.ObjectMeta, storagehelpers.AnnBoundByController, yes)
	}
	metav1.SetMetaDataAnnotation(&edited.ObjectMeta, storagehelpers.AnnBindCompleted, yes)
	claim, err := c.claimClient.Update(ctx, claim, edited)
	if err == nil {
		klog.FromContext(ctx).V(2).Info("Bound the claim", "volume", volume.Name)
	}
	return claim, err
}

func (c *Controller) setClaimStatus(
	ctx context.Context, claim *corev1.PersistentVolumeClaim, phase corev1.PersistentVolumeClaimPhase,
	volume *corev1.PersistentVolume,
) (*corev1.PersistentVolumeClaim, error) {
	edited := *claim
	edited.Status = claimStatus(claim, phase, volume)
	if phase == claim.Status.Phase && equality.Semantic.DeepEqual(&edited.Status, &claim.Status) {
		return claim, nil
	}
	return c.claimClient.Update(ctx, claim, &edited, "status")
}

// setVolumePhase writes the message only with a change of phase.
func (c *Controller) setVolumePhase(
	ctx context.Context, volume *corev1.PersistentVolume, phase corev1.PersistentVolumePhase, message string,
) (*corev1.PersistentVolume, error) {
	if volume.Status.Phase == phase {
		return volume, nil
	}
	edited := *volume
	edited.Status.Phase, edited.Status.Message = phase, message
	return c.volumeClient.Update(ctx, volume, &edited, "status")
}
