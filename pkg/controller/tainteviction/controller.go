// Package tainteviction deletes the pods that do not tolerate their Node's
// NoExecute taints, or no longer do.
package tainteviction

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/nodeinfo"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const workers = 16

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Recorder record.EventRecorder
	Clock    clock.PassiveClock

	Nodes *resource.Handle[*corev1.Node]
	Pods  podcache.Informer
}

// Controller is the taint eviction controller.
type Controller struct {
	config     Config
	queue      *worker.Queue
	podsByNode *index.ByKeys[*podcache.Pod]

	mu         sync.Mutex
	countdowns map[cache.ObjectName]countdown
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	podsByNode, err := nodeinfo.IndexPods(config.Pods)
	if err != nil {
		return nil, err
	}
	c := &Controller{config: config, podsByNode: podsByNode, countdowns: map[cache.ObjectName]countdown{}}
	c.queue = worker.NewQueue("noexec_taint_pod", workers, c.sync) // stock's name
	return c, nil
}

// Run evicts pods until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	return worker.Loop{
		Queues:   []*worker.Queue{c.queue},
		Handlers: []worker.Handler{worker.On(c.config.Nodes.Informer, c.nodeChanged), worker.On(c.config.Pods, c.podChanged)},
	}.Run(ctx)
}

func (c *Controller) nodeChanged(change worker.Change[*corev1.Node]) {
	if sameTaints(noExecuteTaints(change.Old), noExecuteTaints(change.New)) {
		return
	}
	for _, pod := range c.podsByNode.Under(change.Versions()[0].Name) {
		c.queue.Add(cache.MetaObjectToName(pod))
	}
}

func (c *Controller) podChanged(change worker.Change[*podcache.Pod]) {
	old, pod := change.Old, change.New
	switch {
	case pod == nil || old != nil && old.UID != pod.UID: // it may leave a countdown behind
		c.queue.Add(cache.MetaObjectToName(old))
	case old != nil && old.NodeName == pod.NodeName && equality.Semantic.DeepEqual(old.Tolerations, pod.Tolerations):
	case len(c.cachedTaints(pod)) > 0:
		c.queue.Add(cache.MetaObjectToName(pod))
	}
}

func (c *Controller) cachedTaints(pod *podcache.Pod) []corev1.Taint {
	node, _ := index.Get(c.config.Nodes.Informer, cache.ObjectName{Name: pod.NodeName})
	return noExecuteTaints(node)
}
