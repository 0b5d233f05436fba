// Package statefulset keeps the pods and claims of StatefulSets.
package statefulset

import (
	"context"
	"errors"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/pkg/internal/podcontrol"
	"github.com/reeve-k8s/reeve/pkg/internal/revisions"
	"github.com/reeve-k8s/reeve/staging/features"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// batchDelay is how long a change may wait in a burst. Each step of a rollout waits twice, so it is short.
const batchDelay = 100 * time.Millisecond

var setKind = appsv1.SchemeGroupVersion.WithKind("StatefulSet")

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Dynamic  dynamic.Interface
	Recorder record.EventRecorder
	Clock    clock.PassiveClock
	// Release is the API server's.
	Release *version.Version
	// MaxUnavailable is the feature gate MaxUnavailableStatefulSet.
	MaxUnavailable features.State
	// Workers is how many sets are synced at once.
	Workers int

	Sets      workloadcache.StatefulSetInformer
	Revisions workloadcache.ControllerRevisionInformer
	Claims    cache.TypedSharedIndexInformer[*corev1.PersistentVolumeClaim]
	Pods      podcache.Informer
	PodSource *podcache.Source
}

// Controller keeps StatefulSets.
type Controller struct {
	config  Config
	queue   *worker.Queue
	control *podcontrol.Control
	pods    *owned.Dependents[*podcache.Pod]
	history *revisions.History
	// setsByClaim files each set under its claims' names, less the ordinal.
	setsByClaim *index.ByKeys[*workloadcache.StatefulSet]
	notices     *notice.Board
	memory      owned.Memory[memory]
}

// memory is the revision that a set's template was last given, and how its pods have fared since.
type memory struct {
	template  workloadcache.Digest
	revision  string
	sawChange bool
	backoff   backoff
}

// New adds the indexes that it needs.
func New(config Config) (*Controller, error) {
	c := &Controller{config: config, notices: notice.NewBoard(config.Recorder)}
	c.queue = worker.NewQueue("statefulset", config.Workers, c.sync)
	c.control = &podcontrol.Control{
		Client: config.Client.CoreV1(), Recorder: config.Recorder, Source: config.PodSource, Kind: setKind,
	}
	var errs [3]error
	c.setsByClaim, errs[1] = index.NewByKeys(config.Sets, "claims", claimPrefixes)
	c.pods, errs[2] = owned.New(owned.Config[*podcache.Pod]{
		OwnerKind: setKind, Owners: c.queue, Informer: config.Pods, Patch: c.control.Patch,
		Claimable: func(pod *podcache.Pod) bool { return pod.DeletionTimestamp == nil },
		Eligible:  hasMemberName,
	})
	c.history, errs[0] = revisions.New(config.Client.AppsV1(), config.Revisions, setKind, c.queue, c.pods)
	return c, errors.Join(errs[:]...)
}

func hasMemberName(set metav1.Object, pod *podcache.Pod) bool {
	_, has := ordinalOf(set, pod)
	return has
}

func claimPrefixes(set *workloadcache.StatefulSet) (prefixes []string) {
	for _, template := range set.Spec.ClaimTemplates {
		prefixes = append(prefixes, set.Namespace+"/"+claimName(template, set.Name)+"-")
	}
	return prefixes
}

// Run keeps the sets until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	c.control.Stopping = ctx.Done()
	defer resetGauges() // only the leader has them
	return worker.Loop{
		Queues: []*worker.Queue{c.queue},
		Handlers: []worker.Handler{
			worker.EnqueueBatched(c.config.Sets, c.queue, worker.ByGeneration[*workloadcache.StatefulSet](batchDelay)),
			c.pods.Handler(podcontrol.SameHealth, func(worker.Change[*podcache.Pod]) time.Duration { return batchDelay }),
			c.history.Handler(),
			worker.On(c.config.Claims, c.onClaim),
		},
	}.Run(ctx)
}

func (c *Controller) onClaim(change worker.Change[*corev1.PersistentVolumeClaim]) {
	versions := change.Versions()
	if change.Replayed || len(versions) == 2 && sameOwners(change.Old.OwnerReferences, change.New.OwnerReferences) {
		return
	}
	claim := versions[0]
	for _, set := range c.setsByClaim.Under(claim.Namespace + "/" + strings.TrimRight(claim.Name, "0123456789")) {
		c.queue.AddBatched(cache.MetaObjectToName(set), batchDelay)
	}
}
