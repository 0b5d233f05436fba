// Package vacprotection keeps a deleted VolumeAttributesClass for as long as a volume or a claim names it.
package vacprotection

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/update"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const (
	finalizer = "kubernetes.io/vac-protection"
	byClass   = "reeve.dev/attributes-class"
)

// Config is what the controller needs.
type Config struct {
	Client kubernetes.Interface
	// NewerServer is set if the API server may have fields that our types lack.
	NewerServer bool

	Classes cache.TypedSharedIndexInformer[*storagev1.VolumeAttributesClass]
	Volumes volumes.Informer
	Claims  volumes.ClaimInformer
}

// Controller is the VolumeAttributesClass protection controller.
type Controller struct {
	config  Config
	client  update.Client[*storagev1.VolumeAttributesClass]
	queue   *worker.Queue
	volumes *index.ByKeys[*corev1.PersistentVolume]
	claims  *index.ByKeys[*corev1.PersistentVolumeClaim]
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	c := &Controller{config: config, client: update.Client[*storagev1.VolumeAttributesClass]{
		REST: config.Client.StorageV1().RESTClient(), Resource: "volumeattributesclasses", NewerServer: config.NewerServer,
	}}
	c.queue = worker.NewQueue("vacprotection", 1, c.sync)
	var errs [2]error
	c.volumes, errs[0] = index.NewByKeys(config.Volumes, byClass, classesOfVolume)
	c.claims, errs[1] = index.NewByKeys(config.Claims, byClass, classesOfClaim)
	return c, errors.Join(errs[:]...)
}

// Run adds and removes the finalizer until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	return worker.Loop{Queues: []*worker.Queue{c.queue}, Handlers: []worker.Handler{
		worker.Enqueue(c.config.Classes, c.queue),
		enqueueFormer(c.config.Volumes, c.queue, classesOfVolume), enqueueFormer(c.config.Claims, c.queue, classesOfClaim),
	}}.Run(ctx)
}

// enqueueFormer enqueues the classes that an object has stopped naming.
func enqueueFormer[T cache.Object](
	informer cache.TypedSharedIndexInformer[T], queue *worker.Queue, classesOf func(T) []string,
) worker.Handler {
	return worker.On(informer, func(change worker.Change[T]) {
		for _, class := range classesOf(change.Old) {
			if !slices.Contains(classesOf(change.New), class) {
				queue.Add(cache.ObjectName{Name: class})
			}
		}
	})
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	class, found := index.Get(c.config.Classes, key)
	switch {
	case !found:
		return nil
	case update.Unprotected(class, finalizer):
		return c.client.SetFinalizer(ctx, class, finalizer, true)
	case !update.HeldBy(class, finalizer) || len(c.volumes.Under(key.Name))+len(c.claims.Under(key.Name)) > 0:
		return nil
	}
	if err := c.confirmUnused(ctx, key.Name); err != nil {
		return err
	}
	return c.client.SetFinalizer(ctx, class, finalizer, false)
}

// confirmUnused lists live. The class cannot be brought back, and the caches may lack a user that is older than its
// deletion. Claims come first, since a class passes from a claim to its volume.
func (c *Controller) confirmUnused(ctx context.Context, class string) error {
	core := c.config.Client.CoreV1()
	if err := refuseUsers(ctx, core.PersistentVolumeClaims(metav1.NamespaceAll).List, classesOfClaim, class); err != nil {
		return fmt.Errorf("looking for claims that name it: %w", err)
	}
	if err := refuseUsers(ctx, core.PersistentVolumes().List, classesOfVolume, class); err != nil {
		return fmt.Errorf("looking for volumes that name it: %w", err)
	}
	return nil
}

func refuseUsers[List, Item runtime.Object](
	ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error),
	classesOf func(Item) []string, class string,
) error {
	pages := pager.New(
		func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) { return list(ctx, opts) },
	)
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		if slices.Contains(classesOf(item.(Item)), class) {
			return failure.ErrStale
		}
		return nil
	})
}

func classesOfVolume(volume *corev1.PersistentVolume) []string {
	if volume == nil {
		return nil
	}
	return named(volume.Spec.VolumeAttributesClassName)
}

func classesOfClaim(claim *corev1.PersistentVolumeClaim) []string {
	if claim == nil {
		return nil
	}
	classes := named(claim.Spec.VolumeAttributesClassName, claim.Status.CurrentVolumeAttributesClassName)
	if change := claim.Status.ModifyVolumeStatus; change != nil {
		classes = append(classes, named(&change.TargetVolumeAttributesClassName)...)
	}
	return classes
}

func named(fields ...*string) (names []string) {
	for _, field := range fields {
		if name := ptr.Deref(field, ""); name != "" {
			names = append(names, name)
		}
	}
	return names
}
