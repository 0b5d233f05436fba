package binder

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/index"
)

func (c *Controller) syncVolume(ctx context.Context, key cache.ObjectName) error {
	volume := c.cachedVolume(key.Name)
	if volume == nil {
		c.volumeNotices.Show(key, false)
		c.operations.end(key, c.config.Clock.Now())
		_, err := c.stopScrub(ctx, key, nil)
		return err
	}
	volume, err := c.tidyMetadata(ctx, volume)
	if err != nil {
		return err
	}
	claim, _ := index.Get(c.config.Claims, volumes.ClaimKey(volume))
	step := planVolume(volume, claim)
	if step != release || reclaimPolicy(volume) != corev1.PersistentVolumeReclaimRecycle {
		if running, err := c.stopScrub(ctx, key, volume); running {
			c.volumeQueue.AddAfter(key, time.Second) // it must not be given to a claim meanwhile
			return err
		}
		c.volumeNotices.Show(key, false, mismatchNotices(volume, claim)...)
	}

	switch step {
	case makeAvailable:
		if waiting, found := c.pool.wake(key.Name); found {
			c.claimQueue.Add(waiting)
		}
		_, err = c.setVolumePhase(ctx, volume, corev1.VolumeAvailable, "")
	case unbind:
		err = c.unbind(ctx, volume)
	case release:
		err = c.release(ctx, volume)
	case leaveToClaim:
	}
	return err
}

// mismatchNotices explain why a claim does not take a volume that has been reserved for it.
func mismatchNotices(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) []notice.Addressed {
	if !volumes.BoundTo(volume, claim) || claim.Spec.VolumeName != "" || mismatch(volume, claim) == "" {
		return nil
	}
	warning := notice.Warning("VolumeMismatch", fmt.Sprintf("Volume %q is reserved for claim %q, but %s",
		volume.Name, claim.Name, mismatch(volume, claim)))
	return []notice.Addressed{warning.To(volumes.About(volume)), warning.To(volumes.AboutClaim(claim))}
}

// tidyMetadata tells provisioners whose volume it is. Without that, a migrated disk would never be deleted.
func (c *Controller) tidyMetadata(
	ctx context.Context, volume *corev1.PersistentVolume,
) (*corev1.PersistentVolume, error) {
	if tidy(volume) {
		return volume, nil
	}
	driver, _ := migratedTo(volume.Annotations, storagehelpers.AnnDynamicallyProvisioned)
	edited := volume.DeepCopy()
	edited.Finalizers = finalizersOf(volume)
	setMigratedTo(&edited.ObjectMeta, driver)
	return c.volumeClient.Update(ctx, volume, edited)
}

func (c *Controller) unbind(ctx context.Context, volume *corev1.PersistentVolume) error {
	volume, err := c.volumeClient.Update(ctx, volume, unbound(volume))
	if err == nil {
		_, err = c.setVolumePhase(ctx, volume, corev1.VolumeAvailable, "")
	}
	return err
}

func (c *Controller) release(ctx context.Context, volume *corev1.PersistentVolume) (err error) {
	if !released(volume) {
		if err := c.confirmRelease(ctx, volume); err != nil {
			return err
		}
		if volume, err = c.setVolumePhase(ctx, volume, corev1.VolumeReleased, ""); err != nil {
			return fmt.Errorf("releasing the volume: %w", err)
		}
		klog.FromContext(ctx).Info("Released the volume", "claim", volumes.ClaimKey(volume),
			"reclaimPolicy", volume.Spec.PersistentVolumeReclaimPolicy)
	}
	switch reclaimPolicy(volume) {
	case corev1.PersistentVolumeReclaimRecycle:
		return c.recycle(ctx, volume)
	case corev1.PersistentVolumeReclaimDelete:
		if deleter := deleterOf(volume); deleter != "" {
			c.operations.begin(cache.MetaObjectToName(volume), deleter, "delete", c.config.Clock.Now())
			return nil
		}
		if DeletedByStock(volume) {
			volumes.Refusals.WithLabelValues("delete").Inc()
		}
		return c.fail(ctx, volume, "VolumeFailedDelete", whyUndeletable(volume))
	default:
		return nil
	}
}

// confirmRelease reads the claim live. A claim that the cache lacks may only be new, and its data would be destroyed.
func (c *Controller) confirmRelease(ctx context.Context, volume *corev1.PersistentVolume) error {
	key := volumes.ClaimKey(volume)
	if key.Namespace == "" || key.Name == "" {
		return nil // no claim can match, and none can be asked for
	}
	live, err := c.claimClient.Get(ctx, key)
	if err == nil && planVolume(volume, live) != release {
		return failure.ErrStale
	}
	return err
}

func (c *Controller) fail(ctx context.Context, volume *corev1.PersistentVolume, reason, message string) error {
	if volume.Status.Phase == corev1.VolumeFailed {
		return nil
	}
	if _, err := c.setVolumePhase(ctx, volume, corev1.VolumeFailed, notice.Shorten(message)); err != nil {
		return err
	}
	c.config.Recorder.Event(volumes.About(volume), corev1.EventTypeWarning, reason, notice.Shorten(message))
	return nil
}
