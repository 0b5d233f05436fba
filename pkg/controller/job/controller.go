// Package job runs the pods of Jobs, and counts each that finishes exactly once.
package job

import (
	"context"
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"k8s.io/utils/lru"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/pkg/internal/podcontrol"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// batchDelay is how long a change may wait in a burst. Stock makes each wait for that long.
const batchDelay = time.Second

var jobKind = batchv1.SchemeGroupVersion.WithKind("Job")

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Recorder record.EventRecorder
	Clock    clock.PassiveClock
	// SuspendClearsStartTime is the feature gate MutableSchedulingDirectivesForSuspendedJobs.
	SuspendClearsStartTime bool
	// Workers is how many Jobs are synced at once.
	Workers int

	Jobs workloadcache.JobInformer
	// Pods must keep PodAnnotations.
	Pods podcache.Informer
	// PodSource compacts the answers to writes.
	PodSource *podcache.Source
}

// Controller runs Jobs.
type Controller struct {
	config         Config
	queue, orphans *worker.Queue
	control        *podcontrol.Control
	pods           *owned.Dependents[*podcache.Pod]
	histories      owned.Memory[history]
	notices        *notice.Board
	// goneJobs lets the pods of a deleted Job share one live read.
	goneJobs *lru.Cache
}

// New adds the indexes that it needs.
func New(config Config) (*Controller, error) {
	c := &Controller{config: config, notices: notice.NewBoard(config.Recorder), goneJobs: lru.New(1024)}
	c.queue = worker.NewQueue("job", config.Workers, c.sync)
	c.orphans = worker.NewQueue("job_orphan_pod", config.Workers, c.syncOrphan)
	c.control = &podcontrol.Control{
		Client: config.Client.CoreV1(), Recorder: config.Recorder, Source: config.PodSource, Kind: jobKind,
	}
	var err error
	c.pods, err = owned.New(owned.Config[*podcache.Pod]{
		OwnerKind: jobKind, Owners: c.queue, Informer: config.Pods, Patch: c.control.Patch,
		Claimable:  func(pod *podcache.Pod) bool { return pod.DeletionTimestamp == nil },
		Finalizers: []string{batchv1.JobTrackingFinalizer},
	})
	return c, err
}

// Run runs Jobs until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	c.control.Stopping = ctx.Done()
	return worker.Loop{
		Queues: []*worker.Queue{c.queue, c.orphans},
		Handlers: []worker.Handler{
			worker.EnqueueBatched(c.config.Jobs, c.queue, worker.ByGeneration[*workloadcache.Job](batchDelay)),
			worker.On(c.config.Jobs, c.enqueueLeftPods),
			worker.On(c.config.Jobs, countForeign),
			worker.On(c.config.Pods, c.onPod),
		},
	}.Run(ctx)
}

func (c *Controller) onPod(change worker.Change[*podcache.Pod]) {
	if len(change.Versions()) == 1 || !countsTheSame(change.Old, change.New) {
		c.pods.Enqueue(change, batchDelay)
	}
	c.enqueueOrphan(change)
	countFinalizers(change)
}

// countsTheSame reports whether no Job can tell two versions of a pod apart.
func countsTheSame(a, b *podcache.Pod) bool {
	return a.UID == b.UID && a.Terminal() == b.Terminal() && a.Active() == b.Active() && a.Ready == b.Ready &&
		a.TotalRestarts == b.TotalRestarts && slices.Equal(a.Finalizers, b.Finalizers) &&
		maps.Equal(a.Annotations, b.Annotations) && owned.SameClaim(a, b)
}
