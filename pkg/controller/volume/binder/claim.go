package binder

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/index"
)

// offerAgainAfter keeps claims that cannot be bound from passing a volume among them without a pause.
const offerAgainAfter = time.Second

func (c *Controller) syncClaim(ctx context.Context, key cache.ObjectName) error {
	if volume := c.pool.leave(key); volume != "" {
		// If this claim does not take it, the next in line may.
		defer c.volumeQueue.Add(cache.ObjectName{Name: volume})
	}
	claim, found := index.Get(c.config.Claims, key)
	if !found {
		c.claimNotices.Show(key, false)
		c.operations.forget(key)
		return nil
	}
	claim, err := c.annotateMigratedClaim(ctx, claim)
	if err != nil {
		return err
	}
	if claim.Spec.VolumeName != "" || completed(claim) {
		return c.syncNamed(ctx, claim)
	}
	return c.findVolume(ctx, claim)
}

func (c *Controller) annotateMigratedClaim(
	ctx context.Context, claim *corev1.PersistentVolumeClaim,
) (*corev1.PersistentVolumeClaim, error) {
	driver, differs := migratedTo(claim.Annotations,
		storagehelpers.AnnStorageProvisioner, storagehelpers.AnnBetaStorageProvisioner)
	if !differs {
		return claim, nil
	}
	edited := claim.DeepCopy()
	setMigratedTo(&edited.ObjectMeta, driver)
	return c.claimClient.Update(ctx, claim, edited)
}

func (c *Controller) syncNamed(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	volume := c.cachedVolume(claim.Spec.VolumeName)
	plan := planNamed(claim, volume)
	switch plan.phase {
	case corev1.ClaimBound:
		return c.bind(ctx, claim, volume)
	case corev1.ClaimLost:
		return c.lose(ctx, claim, plan.notice)
	default:
		return c.keepWaiting(ctx, claim, plan)
	}
}

func (c *Controller) lose(ctx context.Context, claim *corev1.PersistentVolumeClaim, why notice.Notice) error {
	c.claimNotices.Show(cache.MetaObjectToName(claim), false)
	if claim.Status.Phase == corev1.ClaimLost {
		return nil
	}
	if name := claim.Spec.VolumeName; name != "" {
		// Lost clears the capacity that a resize under way depends on, and the cache may only be behind.
		live, err := c.volumeClient.Get(ctx, cache.ObjectName{Name: name})
		if err != nil {
			return err
		} else if planNamed(claim, live).phase != corev1.ClaimLost {
			return failure.ErrStale
		}
	}
	if _, err := c.setClaimStatus(ctx, claim, corev1.ClaimLost, nil); err != nil {
		return err
	}
	c.config.Recorder.Event(volumes.AboutClaim(claim), why.Type, why.Reason, why.Message)
	return nil
}

func (c *Controller) findVolume(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	key := cache.MetaObjectToName(claim)
	if claim.DeletionTimestamp != nil {
		return c.keepWaiting(ctx, claim, claimPlan{})
	}
	if volume := bestReserved(c.volumesByClaim.Under(key.String()), claim); volume != nil {
		return c.bind(ctx, claim, volume)
	}
	className := storagehelpers.GetPersistentVolumeClaimClass(claim)
	class, _ := index.Get(c.config.Classes, cache.ObjectName{Name: className})
	// The scheduler chooses for a claim that waits for its first consumer.
	if !waitsForConsumer(class) {
		if volume := c.pool.take(claim); volume != nil {
			return c.bindFree(ctx, claim, volume, class)
		}
	}

	u := unmatched{claim: claim, class: class, provision: c.config.Provision}
	if !storagehelpers.PersistentVolumeClaimHasClass(claim) {
		u.defaultClass = defaultClass(index.All(c.config.Classes))
	}
	for _, pod := range c.podsByClaim.Under(key.String()) {
		if pod.NodeName == "" && !pod.Storage.Terminated {
			u.unscheduled = append(u.unscheduled, pod.Name)
		}
	}
	slices.Sort(u.unscheduled)
	return c.keepWaiting(ctx, claim, planUnmatched(u))
}

// bindFree binds a volume that has been taken from the pool, or puts it back.
func (c *Controller) bindFree(
	ctx context.Context, claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume,
	class *storagev1.StorageClass,
) (err error) {
	if name := storagehelpers.GetPersistentVolumeClaimClass(claim); name != "" && class == nil {
		err = c.confirmImmediate(ctx, name)
	}
	if err == nil {
		err = c.bind(ctx, claim, volume)
	}
	if err != nil {
		c.refreshPool(volume.Name)
		c.volumeQueue.AddAfter(cache.MetaObjectToName(volume), offerAgainAfter)
	}
	return err
}

// confirmImmediate reads a class that the cache lacks. It may have been made with the claim, and leave the choice to
// the scheduler. A volume on the wrong Node could not be given back.
func (c *Controller) confirmImmediate(ctx context.Context, name string) error {
	class, err := c.config.Client.StorageV1().StorageClasses().Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("reading StorageClass %s: %w", name, err)
	case waitsForConsumer(class):
		return failure.ErrStale
	}
	return nil
}

// keepWaiting carries out the plan for a claim that gets no volume now.
func (c *Controller) keepWaiting(ctx context.Context, claim *corev1.PersistentVolumeClaim, plan claimPlan) (err error) {
	key, version := cache.MetaObjectToName(claim), claim.ResourceVersion
	switch {
	case plan.class != "":
		return c.assignClass(ctx, claim, plan.class)
	case plan.provisioner != "":
		claim, err = c.askProvisioner(ctx, claim, plan.provisioner)
	case plan.refused:
		volumes.Refusals.WithLabelValues("provision").Inc()
	}
	if err == nil && plan.phase != "" {
		claim, err = c.setClaimStatus(ctx, claim, plan.phase, nil)
	}
	if err != nil {
		return err
	}
	var notices []notice.Addressed
	if plan.notice.Reason != "" {
		notices = append(notices, plan.notice.To(volumes.AboutClaim(claim)))
	}
	c.claimNotices.Show(key, claim.ResourceVersion != version, notices...)
	return nil
}

func (c *Controller) assignClass(ctx context.Context, claim *corev1.PersistentVolumeClaim, class string) error {
	edited := claim.DeepCopy()
	edited.Spec.StorageClassName = &class
	defaultedClaims.Inc()
	if _, err := c.claimClient.Update(ctx, claim, edited); err != nil {
		defaultingErrors.Inc()
		return fmt.Errorf("assigning the default class: %w", err)
	}
	return nil
}

func (c *Controller) askProvisioner(
	ctx context.Context, claim *corev1.PersistentVolumeClaim, provisioner string,
) (*corev1.PersistentVolumeClaim, error) {
	key := cache.MetaObjectToName(claim)
	c.operations.begin(key, provisioner, "provision", c.config.Clock.Now())
	if claim.Annotations[storagehelpers.AnnStorageProvisioner] == provisioner {
		return claim, nil
	}
	edited := claim.DeepCopy()
	metav1.SetMetaDataAnnotation(&edited.ObjectMeta, storagehelpers.AnnStorageProvisioner, provisioner)
	metav1.SetMetaDataAnnotation(&edited.ObjectMeta, storagehelpers.AnnBetaStorageProvisioner, provisioner)
	setMigratedTo(&edited.ObjectMeta, "")
	claim, err := c.claimClient.Update(ctx, claim, edited)
	if err != nil {
		c.operations.fail(key)
		return nil, fmt.Errorf("naming the provisioner: %w", err)
	}
	return claim, nil
}
