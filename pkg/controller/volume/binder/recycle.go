package binder

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

const failedRecycle = "VolumeFailedRecycle"

// scrub is this process' attempt to empty a volume. Any other pod of the recycler's name proves nothing: it may be
// from an earlier release, or a tenant's.
type scrub struct {
	// volume and claim say which release it is for.
	volume, claim types.UID

	pod       cache.ObjectName
	podUID    types.UID
	succeeded bool
	notBefore time.Time
}

func (c *Controller) recycle(ctx context.Context, volume *corev1.PersistentVolume) error {
	key, wanted := cache.MetaObjectToName(volume), c.config.Recyclers.podFor(volume)
	if wanted == nil {
		c.volumeNotices.Show(key, false)
		return c.fail(ctx, volume, failedRecycle, "Only NFS and host-path volumes can be recycled")
	}
	stored, _ := c.scrubs.LoadOrStore(key, &scrub{})
	attempt := stored.(*scrub)
	if attempt.volume != volume.UID || attempt.claim != volume.Spec.ClaimRef.UID {
		*attempt = scrub{volume: volume.UID, claim: volume.Spec.ClaimRef.UID, pod: cache.MetaObjectToName(wanted)}
	}

	pod, exists := index.Get(c.config.Pods, attempt.pod)
	switch {
	case exists && pod.UID == attempt.podUID && !pod.Terminal():
		return nil
	case exists && pod.DeletionTimestamp == nil:
		return c.endRecycler(ctx, volume, attempt, pod)
	case attempt.succeeded:
		if err := c.unbind(ctx, volume); err != nil {
			return err
		}
		c.config.Recorder.Event(volumes.About(volume), corev1.EventTypeNormal, "VolumeRecycled", "Volume recycled")
		return nil
	case exists:
		return nil
	}
	if wait := attempt.notBefore.Sub(c.config.Clock.Now()); wait > 0 {
		c.volumeQueue.AddAfter(key, wait)
		return nil
	}
	return c.startRecycler(ctx, volume, attempt, wanted)
}

// endRecycler takes the result of the attempt's own pod, and deletes that or any other that is in its place.
func (c *Controller) endRecycler(
	ctx context.Context, volume *corev1.PersistentVolume, attempt *scrub, pod *podcache.Pod,
) error {
	if pod.UID == attempt.podUID {
		if attempt.succeeded = pod.Phase == corev1.PodSucceeded; !attempt.succeeded {
			attempt.notBefore = c.config.Clock.Now().Add(c.config.RecycleRetry)
			if err := c.fail(ctx, volume, failedRecycle, "Pod "+attempt.pod.String()+" has failed"); err != nil {
				return err
			}
		}
	}
	return c.deletePod(ctx, attempt.pod, pod.UID)
}

func (c *Controller) startRecycler(
	ctx context.Context, volume *corev1.PersistentVolume, attempt *scrub, pod *corev1.Pod,
) error {
	key, claim := cache.MetaObjectToName(volume), volumes.ClaimKey(volume)
	// Pods that name a new claim of the same name use another volume.
	_, replaced := index.Get(c.config.Claims, claim)
	if users := usersOf(claim, c.podsByClaim.Under(claim.String())); len(users) > 0 && !replaced {
		inUse := notice.Normal(failedRecycle, "Volume is used by pods: "+strings.Join(users, ", "))
		c.volumeNotices.Show(key, false, inUse.To(volumes.About(volume)))
		return nil
	}
	c.volumeNotices.Show(key, false)
	if err := c.confirmScrub(ctx, volume, replaced); err != nil {
		return err
	}
	created, err := c.config.Client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
	switch {
	case err == nil:
		attempt.podUID = created.UID
		return nil
	case apierrors.IsAlreadyExists(err):
		return failure.ErrStale
	case failure.MayHaveLanded(err):
		return fmt.Errorf("creating the recycler: %w", err)
	}
	attempt.notBefore = c.config.Clock.Now().Add(c.config.RecycleRetry)
	c.volumeQueue.AddAfter(key, c.config.RecycleRetry)
	return c.fail(ctx, volume, failedRecycle, "Cannot create the recycler: "+err.Error())
}

// confirmScrub reads the volume, its claim and that claim's pods live, since nothing ties the recycler to any of them.
func (c *Controller) confirmScrub(ctx context.Context, volume *corev1.PersistentVolume, replaced bool) error {
	if claim := volumes.ClaimKey(volume); !replaced && claim.Namespace != "" {
		pods, err := c.config.PodSource.List(ctx, claim.Namespace, labels.Everything())
		if err != nil {
			return err
		} else if len(usersOf(claim, pods)) > 0 {
			return failure.ErrStale
		}
	}
	live, err := c.volumeClient.Get(ctx, cache.MetaObjectToName(volume))
	if err != nil {
		return err
	} else if live == nil || live.ResourceVersion != volume.ResourceVersion {
		return failure.ErrStale
	}
	return c.confirmRelease(ctx, volume)
}

func usersOf(claim cache.ObjectName, pods []*podcache.Pod) (names []string) {
	for _, pod := range pods {
		if slices.Contains(volumes.ClaimsOf(pod), claim) && !pod.Storage.Terminated {
			names = append(names, cache.MetaObjectToName(pod).String())
		}
	}
	slices.Sort(names)
	return names
}

// stopScrub ends the attempt on a volume that is no longer to be recycled, or is nil. It reports whether the
// recycler may still run. An earlier leader's is found by its name.
func (c *Controller) stopScrub(
	ctx context.Context, key cache.ObjectName, volume *corev1.PersistentVolume,
) (running bool, _ error) {
	var recycler cache.ObjectName
	if stored, found := c.scrubs.Load(key); found {
		recycler = stored.(*scrub).pod
	} else if volume == nil || !released(volume) {
		return false, nil
	} else if pod := c.config.Recyclers.podFor(volume); pod != nil {
		recycler = cache.MetaObjectToName(pod)
	}
	pod, exists := index.Get(c.config.Pods, recycler)
	if exists && pod.DeletionTimestamp == nil {
		if err := c.deletePod(ctx, recycler, pod.UID); err != nil {
			return true, err
		}
	}
	c.scrubs.Delete(key)
	return exists && !pod.Terminal(), nil
}

func (c *Controller) deletePod(ctx context.Context, key cache.ObjectName, uid types.UID) error {
	err := c.config.Client.CoreV1().Pods(key.Namespace).
		Delete(ctx, key.Name, *metav1.NewPreconditionDeleteOptions(string(uid)))
	if err != nil && !failure.Gone(err, key.Name) {
		return fmt.Errorf("deleting the recycler: %w", err)
	}
	return nil
}
