// Package pvcprotection keeps a deleted PersistentVolumeClaim for as long as a pod has it, and says on each claim since
// when no pod has used it.
package pvcprotection

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/update"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const (
	workers = 5
	// replacementTime is how long a claim waits for its next pod before it counts as unused. Without
	// the wait, each pod of a StatefulSet's rollout would cost a list of the namespace and two writes.
	replacementTime = 5 * time.Second
)

// Config is what the controller needs.
type Config struct {
	Client kubernetes.Interface
	Clock  clock.PassiveClock
	// NewerServer is set if the API server may have fields that our types lack.
	NewerServer bool
	// TrackUse keeps the condition Unused.
	TrackUse bool

	Claims volumes.ClaimInformer
	Pods   podcache.Informer
	// PodSource is read before a claim is taken to have no pod.
	PodSource *podcache.Source
}

// Controller is the PersistentVolumeClaim protection controller.
type Controller struct {
	config      Config
	client      update.Client[*corev1.PersistentVolumeClaim]
	podsByClaim *index.ByKeys[*podcache.Pod]
	// A claim that needs a live list of pods passes from claims to namespaces, where one list serves all that wait.
	claims, namespaces *worker.Queue

	mu sync.Mutex
	// unproven has the names of those claims, by namespace.
	unproven map[string]sets.Set[string]
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	podsByClaim, err := volumes.IndexPodsByClaim(config.Pods)
	if err != nil {
		return nil, err
	}
	c := &Controller{
		config: config, podsByClaim: podsByClaim, unproven: map[string]sets.Set[string]{},
		client: update.Client[*corev1.PersistentVolumeClaim]{
			REST: config.Client.CoreV1().RESTClient(), Resource: "persistentvolumeclaims", NewerServer: config.NewerServer,
		},
	}
	c.claims = worker.NewQueue("pvcprotection", workers, c.syncClaim)
	c.namespaces = worker.NewQueue("pvcprotection_namespaces", workers, c.syncNamespace)
	return c, nil
}

// Run protects claims until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	return worker.Loop{
		Queues:   []*worker.Queue{c.claims, c.namespaces},
		Handlers: []worker.Handler{worker.Enqueue(c.config.Claims, c.claims), worker.On(c.config.Pods, c.podChanged)},
	}.Run(ctx)
}

func (c *Controller) podChanged(change worker.Change[*podcache.Pod]) {
	old, pod := change.Old, change.New
	if volumes.SameUse(old, pod) && ptr.Equal(old.DeletionGracePeriodSeconds, pod.DeletionGracePeriodSeconds) {
		return
	}
	for _, version := range change.Versions() {
		for _, key := range volumes.ClaimsOf(version) {
			claim, found := index.Get(c.config.Claims, key)
			if found && claim.DeletionTimestamp == nil && old != nil && version.UID == old.UID {
				c.claims.AddAfter(key, replacementTime)
			} else {
				c.claims.Add(key)
			}
		}
	}
}

func (c *Controller) planCached(key cache.ObjectName) (*corev1.PersistentVolumeClaim, step) {
	claim, found := index.Get(c.config.Claims, key)
	if !found {
		return nil, nothing
	}
	return claim, plan(claim, c.podsByClaim.Under(key.String()), c.config.TrackUse)
}

func (c *Controller) syncClaim(ctx context.Context, key cache.ObjectName) error {
	claim, next := c.planCached(key)
	if !next.needsProof() {
		return c.apply(ctx, claim, next)
	}
	c.awaitProof(key)
	c.namespaces.Add(cache.ObjectName{Name: key.Namespace})
	return nil
}

func (c *Controller) awaitProof(key cache.ObjectName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unproven[key.Namespace] == nil {
		c.unproven[key.Namespace] = sets.New[string]()
	}
	c.unproven[key.Namespace].Insert(key.Name)
}

// takeUnproven returns the claims of a namespace that still need proof, each with its step.
func (c *Controller) takeUnproven(namespace string) map[*corev1.PersistentVolumeClaim]step {
	c.mu.Lock()
	names := c.unproven[namespace]
	delete(c.unproven, namespace)
	c.mu.Unlock()
	steps := map[*corev1.PersistentVolumeClaim]step{}
	for name := range names {
		if claim, next := c.planCached(cache.NewObjectName(namespace, name)); next.needsProof() {
			steps[claim] = next
		}
	}
	return steps
}

// syncNamespace reads the claims before the pods. So the list has every pod that was there when a claim was deleted.
func (c *Controller) syncNamespace(ctx context.Context, key cache.ObjectName) error {
	steps := c.takeUnproven(key.Name)
	if len(steps) == 0 {
		return nil
	}
	users, listErr := c.listUsers(ctx, key.Name)
	errs := []error{listErr}
	for claim, next := range steps {
		var err error = failure.ErrStale
		if listErr == nil && plan(claim, users[claim.Name], c.config.TrackUse) == next {
			err = c.apply(ctx, claim, next)
		}
		if err != nil {
			errs = append(errs, err)
			c.awaitProof(cache.MetaObjectToName(claim))
		}
	}
	return errors.Join(errs...)
}

// listUsers reads a namespace's pods live, and returns them by the names of their claims.
func (c *Controller) listUsers(ctx context.Context, namespace string) (map[string][]*podcache.Pod, error) {
	pods, err := c.config.PodSource.List(ctx, namespace, labels.Everything())
	users := map[string][]*podcache.Pod{}
	for _, pod := range pods {
		for _, claim := range volumes.ClaimsOf(pod) {
			users[claim.Name] = append(users[claim.Name], pod)
		}
	}
	return users, err
}

func (c *Controller) apply(ctx context.Context, claim *corev1.PersistentVolumeClaim, next step) (err error) {
	switch next {
	case protect:
		err = c.client.SetFinalizer(ctx, claim, Finalizer, true)
	case release:
		if err = c.client.SetFinalizer(ctx, claim, Finalizer, false); err == nil {
			klog.FromContext(ctx).V(2).Info("Released a claim that no pod has", "claim", klog.KObj(claim))
		}
	case markUsed, markUnused:
		_, err = c.client.Update(ctx, claim, marked(claim, next == markUsed, c.config.Clock.Now()), "status")
	case nothing:
	}
	return err
}
