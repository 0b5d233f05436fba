// Package pvprotection keeps a deleted PersistentVolume for as long as it is bound.
package pvprotection

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/update"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const (
	finalizer = "kubernetes.io/pv-protection"
	workers   = 5
)

// Config is what the controller needs.
type Config struct {
	Client kubernetes.Interface
	// NewerServer is set if the API server may have fields that our types lack.
	NewerServer bool
	Volumes     volumes.Informer
}

// Controller is the PersistentVolume protection controller.
type Controller struct {
	volumes volumes.Informer
	client  update.Client[*corev1.PersistentVolume]
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) *Controller {
	return &Controller{volumes: config.Volumes, client: update.Client[*corev1.PersistentVolume]{
		REST: config.Client.CoreV1().RESTClient(), Resource: "persistentvolumes", NewerServer: config.NewerServer,
	}}
}

// Run adds and removes the finalizer until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	queue := worker.NewQueue("pvprotection", workers, c.sync)
	return worker.Loop{
		Queues:   []*worker.Queue{queue},
		Handlers: []worker.Handler{worker.Enqueue(c.volumes, queue)},
	}.Run(
		ctx,
	)
}

// sync reads only the volume, so the write's resource version covers all that it goes by.
func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	switch volume, found := index.Get(c.volumes, key); {
	case !found:
	case update.Unprotected(volume, finalizer):
		return c.client.SetFinalizer(ctx, volume, finalizer, true)
	case update.HeldBy(volume, finalizer) && volume.Status.Phase != corev1.VolumeBound:
		return c.client.SetFinalizer(ctx, volume, finalizer, false)
	}
	return nil
}
