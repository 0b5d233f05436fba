// Package expander starts the growth of a volume whose claim asks for more. A CSI driver's resizer does the work.
// For a Flex volume there is only bookkeeping to do, after which the kubelet takes over.
package expander

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const workers = 10

// Config is what the controller needs.
type Config struct {
	Recorder record.EventRecorder
	Clock    clock.PassiveClock

	Claims  *resource.Handle[*corev1.PersistentVolumeClaim]
	Volumes *resource.Handle[*corev1.PersistentVolume]
}

// Controller is the expander.
type Controller struct {
	config  Config
	queue   *worker.Queue
	notices *notice.Reminders
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) *Controller {
	c := &Controller{config: config}
	c.queue = worker.NewQueue("volume_expand", workers, c.sync)
	c.notices = notice.NewReminders(config.Recorder, config.Clock, c.queue)
	return c
}

// Run follows claims until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	return worker.Loop{Queues: []*worker.Queue{c.queue}, Handlers: []worker.Handler{
		worker.On(c.config.Claims.Informer, func(change worker.Change[*corev1.PersistentVolumeClaim]) {
			c.notices.Enqueue(cache.MetaObjectToName(change.Versions()[0]), change.Replayed)
		}),
		worker.On(c.config.Volumes.Informer, func(change worker.Change[*corev1.PersistentVolume]) {
			if change.New != nil && change.New.Spec.ClaimRef != nil {
				c.queue.Add(volumes.ClaimKey(change.New))
			}
		}),
	}}.Run(ctx)
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	claim := c.config.Claims.Get(key)
	var volume *corev1.PersistentVolume
	if claim != nil {
		volume = c.config.Volumes.Get(cache.ObjectName{Name: claim.Spec.VolumeName})
	}
	p := planGrowth(claim, volume, c.config.Clock.Now())
	var err error
	acted := false
	if p.volume != nil {
		_, err = c.config.Volumes.Update(ctx, volume, p.volume)
	} else if acted = p.claim != nil && !equality.Semantic.DeepEqual(claim, p.claim); acted {
		// Stock's role can only write the status, which takes annotations too.
		_, err = c.config.Claims.Update(ctx, claim, p.claim, "status")
	}
	if err != nil {
		err = failure.StaleIfGone(failure.StaleIfGone(err, claim.Name), volume.Name)
		return fmt.Errorf("recording the growth of volume %s: %w", volume.Name, err)
	}
	var notices []notice.Addressed
	if p.notice.Reason != "" {
		notices = append(notices, p.notice.To(volumes.AboutClaim(claim)))
	}
	c.notices.Show(key, acted, notices...)
	return nil
}
