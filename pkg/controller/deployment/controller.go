// Package deployment rolls Deployments out through ReplicaSets.
package deployment

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/staging/consistency"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/worker"
)

var (
	deploymentKind = appsv1.SchemeGroupVersion.WithKind("Deployment")
	replicaSetKind = appsv1.SchemeGroupVersion.WithKind("ReplicaSet")
)

// stepPatience outlasts a ReplicaSet's own, so that one sync sees both sets' answers to a step.
const stepPatience = 2 * time.Second

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Recorder record.EventRecorder
	Clock    clock.PassiveClock
	// Workers is how many Deployments are synced at once.
	Workers int

	Deployments *resource.Handle[*appsv1.Deployment]
	ReplicaSets *resource.Handle[*appsv1.ReplicaSet]
	// Baseline says which of those two caches are in doubt.
	Baseline *consistency.Baseline

	// The Recreate strategy waits for old pods in the cache, and then makes sure through the source.
	Pods      podcache.Informer
	PodSource *podcache.Source
}

// Controller is the deployment controller.
type Controller struct {
	config      Config
	queue       *worker.Queue
	deployments *resource.Store[*appsv1.Deployment]
	sets        *owned.Dependents[*appsv1.ReplicaSet]
	podsByOwner *index.ByController[*podcache.Pod]
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	c := &Controller{config: config, deployments: resource.NewStore(config.Deployments)}
	c.queue = worker.NewQueue("deployment", config.Workers, c.sync)
	var err error
	if c.podsByOwner, err = index.NewByController(config.Pods); err != nil {
		return nil, err
	}
	c.sets, err = owned.New(owned.Config[*appsv1.ReplicaSet]{
		OwnerKind: deploymentKind, Owners: c.queue,
		Informer: config.ReplicaSets.Informer, Baseline: config.Baseline,
		List: c.listSets, Patch: c.patchSet, Claimable: func(set *appsv1.ReplicaSet) bool { return set.DeletionTimestamp == nil },
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Run keeps Deployments until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	return worker.Loop{
		Queues: []*worker.Queue{c.queue},
		Handlers: []worker.Handler{
			worker.Gather(c.deployments.Informer, c.queue, worker.ByGeneration[*appsv1.Deployment](stepPatience)),
			c.sets.Handler(sameVersion, worker.ByGeneration[*appsv1.ReplicaSet](stepPatience)),
			worker.On(c.config.Pods, c.podChanged),
		},
	}.Run(ctx)
}

func sameVersion(a, b *appsv1.ReplicaSet) bool { return a.ResourceVersion == b.ResourceVersion }

// podChanged wakes a Recreate rollout when a pod has stopped for good, or has left its set.
func (c *Controller) podChanged(change worker.Change[*podcache.Pod]) {
	if change.Old == nil || change.Old.Terminal() {
		return
	}
	setKey, found := owned.ControllerKey(change.Old, replicaSetKind)
	if !found {
		return
	}
	if change.New != nil && !change.New.Terminal() {
		if stays, _ := owned.ControllerKey(change.New, replicaSetKind); stays == setKey {
			return
		}
	}
	set, found := index.Get(c.config.ReplicaSets.Informer, setKey)
	if !found {
		return
	}
	key, _ := owned.ControllerKey(set, deploymentKind)
	if deployment, found := index.Get(c.deployments.Informer, key); found && recreates(deployment) {
		c.queue.Add(key)
	}
}

func (c *Controller) listSets(ctx context.Context, namespace string, selector labels.Selector) ([]*appsv1.ReplicaSet, string, error) {
	list, err := c.config.Client.AppsV1().ReplicaSets(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, "", fmt.Errorf("listing ReplicaSets: %w", err)
	}
	return resource.Pointers(list.Items), list.ResourceVersion, nil
}

func (c *Controller) patchSet(ctx context.Context, set *appsv1.ReplicaSet, patch []byte) (*appsv1.ReplicaSet, error) {
	return c.config.ReplicaSets.Client(set.Namespace).Patch(ctx, set.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
}
