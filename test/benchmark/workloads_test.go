package benchmark

import (
	"context"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const jobPods, jobParallelism, daemonNodes = 2000, 200, 1000

// compareWork times one piece of work under each manager. prepare returns when the manager is at work.
func (r rig) compareWork(b *testing.B, controller, what string, prepare func(), work func(contender)) {
	b.Helper()
	cpu, wall, writes := figure{"CPU to " + what, "s", 0.5}, figure{"wall time for that", "s", 1}, figure{"API writes for that", "", 1}
	compare(b, []figure{cpu, wall, writes}, func(who contender) run {
		manager := r.start(b, who, "--controllers="+controller, "--leader-elect=false")
		defer manager.Kill()
		prepare()
		awaitIdle(b, manager.Process)
		defer profile(b, who, manager)()
		mark, before, began := r.Mark(b), cpuTime(b, manager.Process), time.Now()
		work(who)
		result := run{wall: time.Since(began).Seconds()}
		awaitIdleFor(b, 4, manager.Process)
		result[cpu], result[writes] = (cpuTime(b, manager.Process) - before).Seconds(), r.countWrites(b, who, mark)
		return result
	})
}

// BenchmarkJob runs a Job whose pods succeed as soon as they exist.
func BenchmarkJob(b *testing.B) {
	r := newRig(b)
	r.compareWork(b, "job-controller", "run a Job of 2,000 pods", func() {
		harness.Must(b, r.Client.CoreV1().Pods(namespace).DeleteCollection(b.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
		r.runJob(b, 1)
	}, func(who contender) {
		// Stock 1.34 can act on a stale cache, and run more pods than the Job asks for.
		if succeeded := r.runJob(b, jobPods); succeeded != jobPods {
			if fmt.Printf("%s ran %d pods\n", who, succeeded); who == reeve {
				b.Fail()
			}
		}
	})
}

func (r rig) runJob(b *testing.B, completions int32) (succeeded int32) {
	b.Helper()
	job := newJob(metav1.ObjectMeta{Name: rand.String(8)}, completions, jobParallelism)
	jobs, opts := r.Client.BatchV1().Jobs(namespace), fromNow
	opts.FieldSelector = "metadata.name=" + job.Name
	jobEvents := harness.Try(jobs.Watch(b.Context(), opts)).Must(b)
	defer jobEvents.Stop()
	defer r.finishJobPods(b, namespace, corev1.PodPending)()
	harness.Try(jobs.Create(b.Context(), job, metav1.CreateOptions{})).Must(b)
	awaitWatch(b, jobEvents, func(seen *batchv1.Job) bool { job = seen; return job.Status.CompletionTime != nil })
	return job.Status.Succeeded
}

// finishJobPods lets the pods of Jobs succeed as soon as they are in a phase.
func (r rig) finishJobPods(b *testing.B, namespace string, phase corev1.PodPhase) (stop func()) {
	b.Helper()
	// The server ends a plain watch that falls behind in a burst.
	_, _, events, stopped := watchtools.NewIndexerInformerWatcher(
		cache.NewFilteredListWatchFromClient(r.Client.CoreV1().RESTClient(), "pods", namespace,
			func(o *metav1.ListOptions) { o.LabelSelector = batchv1.JobNameLabel }), &corev1.Pod{})
	var kubelets errgroup.Group
	kubelets.Go(func() error {
		for {
			select {
			case <-stopped: // this watcher does not close its channel
				return nil
			case event := <-events.ResultChan():
				if pod, isPod := event.Object.(*corev1.Pod); isPod && event.Type != watch.Deleted && pod.Status.Phase == phase {
					kubelets.Go(func() error {
						_, err := r.Client.CoreV1().Pods(pod.Namespace).Patch(b.Context(), pod.Name,
							types.MergePatchType, []byte(`{"status":{"phase":"Succeeded"}}`), metav1.PatchOptions{}, "status")
						return err
					})
				}
			}
		}
	})
	return func() {
		events.Stop()
		harness.Must(b, kubelets.Wait())
	}
}

// BenchmarkDaemonSet rolls a DaemonSet over 1,000 simulated Nodes, a tenth at a time.
func BenchmarkDaemonSet(b *testing.B) {
	r := newRig(b)
	r.simulateNodes(b, daemonNodes)
	sets, set := r.Client.AppsV1().DaemonSets(namespace), newAgent(metav1.ObjectMeta{Name: "agent"})
	set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.Parse("10%"))}
	harness.Try(sets.Create(b.Context(), set, metav1.CreateOptions{})).Must(b)

	change := func(patch string) {
		harness.Try(sets.Patch(b.Context(), set.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})).Must(b)
		harness.Must(b, cluster.Await(b.Context(), 20*time.Minute, func(ctx context.Context) error {
			live, err := sets.Get(ctx, set.Name, metav1.GetOptions{})
			if s := live.Status; err == nil &&
				(s.ObservedGeneration != live.Generation || s.UpdatedNumberScheduled != daemonNodes || s.NumberAvailable != daemonNodes) {
				err = fmt.Errorf("the status is %+v", s)
			}
			return err
		}))
	}
	starts := 0
	r.compareWork(b, "daemonset-controller", "roll a DaemonSet over 1,000 Nodes",
		func() { starts++; change(fmt.Sprintf(`{"spec":{"revisionHistoryLimit":%d}}`, 100+starts)) },
		func(contender) {
			change(fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{"release":"%d"}}}}}`, starts))
		})
}
