// Package daemonset keeps one pod of each DaemonSet on each Node that suits it.
package daemonset

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/pkg/internal/podcontrol"
	"github.com/reeve-k8s/reeve/pkg/internal/revisions"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// batchDelay is how long a change may wait in a burst. Each step of a rollout waits twice, so it is short.
const batchDelay = 100 * time.Millisecond

var setKind = appsv1.SchemeGroupVersion.WithKind("DaemonSet")

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Recorder record.EventRecorder
	Clock    clock.PassiveClock
	// Workers is how many sets are synced at once.
	Workers int

	Sets      workloadcache.DaemonSetInformer
	Revisions workloadcache.ControllerRevisionInformer
	Nodes     cache.TypedSharedIndexInformer[*corev1.Node]
	Pods      podcache.Informer
	// PodSource compacts the answers to writes.
	PodSource *podcache.Source
}

// Controller keeps DaemonSets.
type Controller struct {
	config  Config
	queue   *worker.Queue
	control *podcontrol.Control
	pods    *owned.Dependents[*podcache.Pod]
	history *revisions.History
	memory  owned.Memory[memory]
}

// memory lasts for one generation of a set.
type memory struct {
	generation int64
	// data is the digest that a revision of its template has.
	data     workloadcache.Digest
	backoffs map[string]backoff
	verdicts verdicts
}

// New adds the indexes that it needs.
func New(config Config) (*Controller, error) {
	c := &Controller{config: config}
	c.queue = worker.NewQueue("daemonset", config.Workers, c.sync)
	c.control = &podcontrol.Control{
		Client: config.Client.CoreV1(), Recorder: config.Recorder, Source: config.PodSource, Kind: setKind,
	}
	var errs [2]error
	c.pods, errs[1] = owned.New(owned.Config[*podcache.Pod]{
		OwnerKind: setKind, Owners: c.queue, Informer: config.Pods, Patch: c.control.Patch,
		Claimable: func(pod *podcache.Pod) bool { return pod.DeletionTimestamp == nil },
	})
	c.history, errs[0] = revisions.New(config.Client.AppsV1(), config.Revisions, setKind, c.queue, c.pods)
	return c, errors.Join(errs[:]...)
}

// Run keeps the sets until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	c.control.Stopping = ctx.Done()
	return worker.Loop{
		Queues: []*worker.Queue{c.queue},
		Handlers: []worker.Handler{
			worker.EnqueueBatched(c.config.Sets, c.queue, worker.ByGeneration[*workloadcache.DaemonSet](batchDelay)),
			c.pods.Handler(podcontrol.SameHealth, func(worker.Change[*podcache.Pod]) time.Duration { return batchDelay }),
			c.history.Handler(),
			worker.On(c.config.Nodes, c.onNode),
		},
	}.Run(ctx)
}

// onNode passes over heartbeats. Any other change can concern each set, of which a cluster has few.
func (c *Controller) onNode(change worker.Change[*corev1.Node]) {
	old, node := change.Old, change.New
	both := old != nil && node != nil
	turnedReady := both && readySince(node).After(readySince(old))
	sameTaint := func(a, b corev1.Taint) bool { return a.MatchTaint(&b) && a.Value == b.Value }
	if change.Replayed ||
		both && !turnedReady && maps.Equal(old.Labels, node.Labels) &&
			slices.EqualFunc(old.Spec.Taints, node.Spec.Taints, sameTaint) {
		return
	}
	for _, item := range c.config.Sets.GetStore().List() {
		set := item.(*workloadcache.DaemonSet)
		if placement := newPlacement(set.Spec.Placement); !both || turnedReady ||
			placement.fitOf(old) != placement.fitOf(node) {
			c.queue.AddBatched(cache.MetaObjectToName(set), batchDelay)
		}
	}
}
