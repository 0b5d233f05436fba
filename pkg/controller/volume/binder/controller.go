// Package binder binds PersistentVolumeClaims to PersistentVolumes, asks provisioners for new volumes, and releases
// those whose claim is gone.
//
// A provisioner destroys a Released volume without looking at its claim. So the two writes that lead there, which
// are to reserve a volume and to release it, each follow a live read of the claim.
package binder

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/update"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const workers = 10

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Recorder record.EventRecorder
	Clock    clock.PassiveClock
	// NewerServer is set if the API server may have fields that our types lack.
	NewerServer bool

	// Provision is whether provisioners are asked for volumes.
	Provision bool
	Recyclers Recyclers
	// RecycleRetry is the pause after a recycler has failed.
	RecycleRetry time.Duration

	Volumes volumes.Informer
	Claims  volumes.ClaimInformer
	Classes cache.TypedSharedIndexInformer[*storagev1.StorageClass]
	Pods    podcache.Informer
	// PodSource is read before a volume is scrubbed.
	PodSource *podcache.Source
}

// Controller is the binder.
type Controller struct {
	config       Config
	volumeClient update.Client[*corev1.PersistentVolume]
	claimClient  update.Client[*corev1.PersistentVolumeClaim]

	claimQueue, volumeQueue     *worker.Queue
	claimNotices, volumeNotices *notice.Reminders

	volumesByClaim                 *index.ByKeys[*corev1.PersistentVolume]
	claimsByVolume, unboundByClass *index.ByKeys[*corev1.PersistentVolumeClaim]
	podsByClaim                    *index.ByKeys[*podcache.Pod]

	pool *pool
	// scrubs holds a *scrub for each volume that is being recycled.
	scrubs     sync.Map
	operations operations
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	rest := config.Client.CoreV1().RESTClient()
	c := &Controller{
		config: config, pool: newPool(),
		volumeClient: update.Client[*corev1.PersistentVolume]{
			REST: rest, Resource: "persistentvolumes", NewerServer: config.NewerServer,
		},
		claimClient: update.Client[*corev1.PersistentVolumeClaim]{
			REST: rest, Resource: "persistentvolumeclaims", NewerServer: config.NewerServer,
		},
	}
	c.claimQueue = worker.NewQueue("claims", workers, c.syncClaim)
	c.volumeQueue = worker.NewQueue("volumes", workers, c.syncVolume)
	c.claimNotices = notice.NewReminders(config.Recorder, config.Clock, c.claimQueue)
	c.volumeNotices = notice.NewReminders(config.Recorder, config.Clock, c.volumeQueue)

	var errs [4]error
	c.volumesByClaim, errs[0] = volumes.IndexByClaim(config.Volumes)
	c.claimsByVolume, errs[1] = volumes.IndexClaimsByVolume(config.Claims)
	c.podsByClaim, errs[2] = volumes.IndexPodsByClaim(config.Pods)
	c.unboundByClass, errs[3] = index.NewByKeys(config.Claims, "reeve.dev/unbound-class", classIfUnbound)
	return c, errors.Join(errs[:]...)
}

func classIfUnbound(claim *corev1.PersistentVolumeClaim) []string {
	if claim.Spec.VolumeName != "" {
		return nil
	}
	return []string{storagehelpers.GetPersistentVolumeClaimClass(claim)}
}

// Run binds and releases until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	defer counts.Serve(c.count)()
	return worker.Loop{
		Queues: []*worker.Queue{c.claimQueue, c.volumeQueue},
		Handlers: []worker.Handler{
			worker.On(c.config.Volumes, c.volumeChanged), worker.On(c.config.Claims, c.claimChanged),
			worker.On(c.config.Classes, c.classChanged), worker.On(c.config.Pods, c.podChanged),
		},
	}.Run(ctx)
}

func (c *Controller) volumeChanged(change worker.Change[*corev1.PersistentVolume]) {
	name := change.Versions()[0].Name
	c.refreshPool(name)
	if change.Replayed || change.New == nil || slices.ContainsFunc(change.Versions(), released) || c.hasWork(change.New) {
		c.volumeNotices.Enqueue(cache.ObjectName{Name: name}, change.Replayed)
	}
	if change.Replayed {
		return // so is each claim
	}
	for _, volume := range change.Versions() {
		if volume.Spec.ClaimRef != nil {
			c.claimQueue.Add(volumes.ClaimKey(volume))
		}
	}
	for _, claim := range c.claimsByVolume.Under(name) {
		c.claimQueue.Add(cache.MetaObjectToName(claim))
	}
}

func (c *Controller) refreshPool(name string) {
	c.pool.refresh(name, func() *corev1.PersistentVolume { return c.cachedVolume(name) })
}

func (c *Controller) claimChanged(change worker.Change[*corev1.PersistentVolumeClaim]) {
	key := cache.MetaObjectToName(change.Versions()[0])
	c.claimNotices.Enqueue(key, change.Replayed)
	for _, volume := range c.volumesByClaim.Under(key.String()) {
		if c.hasWork(volume) {
			c.volumeQueue.Add(cache.MetaObjectToName(volume))
		}
	}
}

// hasWork is false for a volume that is left to its claim, so that the four writes of a bind wake no worker of volumes.
func (c *Controller) hasWork(volume *corev1.PersistentVolume) bool {
	claim, _ := index.Get(c.config.Claims, volumes.ClaimKey(volume))
	return planVolume(volume, claim) != leaveToClaim || released(volume) || !tidy(volume) ||
		len(mismatchNotices(volume, claim)) > 0
}

func (c *Controller) classChanged(change worker.Change[*storagev1.StorageClass]) {
	// Claims with no class may get this one as their default.
	for _, class := range []string{change.Versions()[0].Name, ""} {
		for _, claim := range c.unboundByClass.Under(class) {
			c.claimQueue.Add(cache.MetaObjectToName(claim))
		}
	}
}

func (c *Controller) podChanged(change worker.Change[*podcache.Pod]) {
	if volume, isRecycler := strings.CutPrefix(change.Versions()[0].Name, recyclerPrefix); isRecycler {
		c.volumeQueue.Add(cache.ObjectName{Name: volume})
	}
	if change.Replayed || volumes.SameUse(change.Old, change.New) {
		return
	}
	for _, pod := range change.Versions() {
		for _, key := range volumes.ClaimsOf(pod) {
			if claim, found := index.Get(c.config.Claims, key); found && claim.Spec.VolumeName == "" {
				c.claimQueue.Add(key)
			}
			for _, volume := range c.volumesByClaim.Under(key.String()) {
				if released(volume) {
					c.volumeQueue.Add(cache.MetaObjectToName(volume))
				}
			}
		}
	}
}

func (c *Controller) cachedVolume(name string) *corev1.PersistentVolume {
	volume, _ := index.Get(c.config.Volumes, cache.ObjectName{Name: name})
	return volume
}
