// Package namespace empties a namespace that is being deleted, and then lets it go.
package namespace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	coreinformers "k8s.io/client-go/informers/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const (
	// admissionLag lets every API server learn that the namespace takes nothing new.
	admissionLag = 5 * time.Second
	// No watch tells when content has gone, so passes repeat, ever less often.
	shortestPause, longestPause, longestPauseOnError = 500 * time.Millisecond, 8 * time.Second, 30 * time.Second
)

// Config is what the controller needs.
type Config struct {
	Client    corev1client.NamespaceInterface
	Discovery discovery.ServerResourcesInterfaceWithContext
	Content   metadata.Interface
	Clock     clock.PassiveClock
	// Workers is how many namespaces are emptied at once.
	Workers int
	// SyncPeriod bounds the pause between passes over one namespace.
	SyncPeriod time.Duration

	Namespaces coreinformers.NamespaceIndexInformer
}

// Controller is the namespace controller.
type Controller struct {
	config Config
	queue  *worker.Queue

	mu sync.Mutex
	// noticed is by our own clock, which the deletion timestamp is not.
	noticed map[cache.ObjectName]sighting
}

type sighting struct {
	uid types.UID
	at  time.Time
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) *Controller {
	c := &Controller{config: config, noticed: map[cache.ObjectName]sighting{}}
	c.queue = worker.NewQueue("namespace", config.Workers, c.sync)
	return c
}

// Run finalizes namespaces until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	return worker.Loop{
		Queues: []*worker.Queue{c.queue},
		Handlers: []worker.Handler{worker.On[*corev1.Namespace](c.config.Namespaces, func(change worker.Change[*corev1.Namespace]) {
			if change.Old == nil || change.New == nil || change.Old.UID != change.New.UID || needsEmptying(change.Old) != needsEmptying(change.New) {
				c.queue.Add(cache.MetaObjectToName(change.Versions()[0]))
			}
		})},
	}.Run(ctx)
}

func needsEmptying(namespace *corev1.Namespace) bool {
	return namespace.DeletionTimestamp != nil && len(namespace.Spec.Finalizers) > 0
}

// age returns for how long key has been seen to need emptying, and false if it does not.
func (c *Controller) age(key cache.ObjectName) (types.UID, time.Duration, bool) {
	namespace, found := index.Get[*corev1.Namespace](c.config.Namespaces, key)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !found || !needsEmptying(namespace) {
		delete(c.noticed, key)
		return "", 0, false
	}
	if c.noticed[key].uid != namespace.UID {
		c.noticed[key] = sighting{uid: namespace.UID, at: c.config.Clock.Now()}
	}
	return namespace.UID, c.config.Clock.Since(c.noticed[key].at), true
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	uid, age, doomed := c.age(key)
	if !doomed {
		return nil
	}
	if age < admissionLag {
		c.queue.AddAfter(key, admissionLag-age)
		return nil
	}
	s := sweeper{config: &c.config, name: key.Name, uid: uid}
	report := s.sweep(ctx)
	namespace, err := s.confirm(ctx)
	if err == nil {
		err = c.conclude(ctx, namespace, report)
	}
	switch {
	case errors.Is(err, errReplaced) || apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return err
	case len(report.remaining) > 0:
		c.queue.AddAfter(key, c.pause(age, longestPause))
	case report.err() != nil:
		c.queue.AddAfter(key, c.pause(age, longestPauseOnError))
	}
	return nil
}

func (c *Controller) pause(age, longest time.Duration) time.Duration {
	return min(max((age-admissionLag)/4, shortestPause), longest, c.config.SyncPeriod)
}

// conclude shows the report on the namespace, and lets an empty one go.
func (c *Controller) conclude(ctx context.Context, namespace *corev1.Namespace, report report) error {
	var err error
	if status := report.status(namespace.Status, c.config.Clock.Now()); !equality.Semantic.DeepEqual(status, namespace.Status) {
		namespace.Status = status
		if namespace, err = c.config.Client.UpdateStatus(ctx, namespace, metav1.UpdateOptions{}); err != nil {
			return fmt.Errorf("updating the status: %w", err)
		}
		if cause := report.err(); cause != nil {
			klog.FromContext(ctx).Error(cause, "Cannot empty the namespace")
		}
	}
	if !report.empty() || !slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes) {
		return nil
	}
	namespace.Spec.Finalizers = slices.DeleteFunc(namespace.Spec.Finalizers, func(name corev1.FinalizerName) bool { return name == corev1.FinalizerKubernetes })
	if _, err := c.config.Client.Finalize(ctx, namespace, metav1.UpdateOptions{}); err != nil {
		return fmt.Errorf("removing the finalizer: %w", err)
	}
	klog.FromContext(ctx).Info("Emptied the namespace")
	return nil
}
