package benchmark

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// awaitEach waits until every object of a resource is done, among those that have the labels.
func awaitEach[T interface {
	runtime.Object
	metav1.Object
}](b *testing.B, group rest.Interface, resource string, example T, labels string, done func(T) bool) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.Context(), 20*time.Minute)
	defer cancel()
	source := cache.NewFilteredListWatchFromClient(group, resource, metav1.NamespaceAll, func(o *metav1.ListOptions) {
		if o.LabelSelector = labels; o.ResourceVersion == "0" {
			o.ResourceVersion = "" // or it could miss the change that was just made
		}
	})
	waiting := sets.New[cache.ObjectName]()
	note := func(obj T, gone bool) {
		if name := cache.MetaObjectToName(obj); gone || done(obj) {
			waiting.Delete(name)
		} else {
			waiting.Insert(name)
		}
	}
	_, err := watchtools.UntilWithSync(ctx, source, example, func(store cache.Store) (bool, error) {
		for _, obj := range store.List() {
			note(obj.(T), false)
		}
		return waiting.Len() == 0, nil
	}, func(event watch.Event) (bool, error) {
		note(event.Object.(T), event.Type == watch.Deleted)
		return waiting.Len() == 0, nil
	})
	if err != nil {
		harness.Must(b, fmt.Errorf("%s %v: %w", resource, waiting, err))
	}
}

func (r rig) awaitDeployments(b *testing.B, labels string) {
	b.Helper()
	awaitEach(b, r.Client.AppsV1().RESTClient(), "deployments", &appsv1.Deployment{}, labels, func(d *appsv1.Deployment) bool {
		s, wanted := d.Status, *d.Spec.Replicas
		return s.ObservedGeneration == d.Generation && s.Replicas == wanted && s.UpdatedReplicas == wanted && s.AvailableReplicas == wanted
	})
}

// awaitWorkloads waits until all have the pods that they should, and every Job has finished.
func (r rig) awaitWorkloads(b *testing.B) {
	b.Helper()
	apps := r.Client.AppsV1().RESTClient()
	r.awaitDeployments(b, "")
	awaitEach(b, apps, "statefulsets", &appsv1.StatefulSet{}, "", func(set *appsv1.StatefulSet) bool {
		s := set.Status
		return s.ObservedGeneration == set.Generation && s.UpdatedReplicas == *set.Spec.Replicas && s.AvailableReplicas == *set.Spec.Replicas
	})
	awaitEach(b, apps, "daemonsets", &appsv1.DaemonSet{}, "", func(set *appsv1.DaemonSet) bool {
		s := set.Status
		return s.ObservedGeneration == set.Generation && s.DesiredNumberScheduled > 0 &&
			s.UpdatedNumberScheduled == s.DesiredNumberScheduled && s.NumberAvailable == s.DesiredNumberScheduled
	})
	awaitEach(b, r.Client.BatchV1().RESTClient(), "jobs", &batchv1.Job{}, "", func(job *batchv1.Job) bool { return job.Status.CompletionTime != nil })
}

// lastTimer is longer than the timers that finished work leaves behind. A key that has written is synced once more
// within 10 s, and a repair within 15.
const lastTimer = 16 * time.Second

// awaitStill waits until a count has outlasted those timers, which would otherwise be charged to the next step.
func awaitStill(count func() int) {
	last := count()
	for range time.Tick(lastTimer) {
		now := count()
		if now == last {
			return
		}
		last = now
	}
}

// paced starts do for each number below n, at a steady pace however long each takes. stop waits for those that have started.
func paced(n int, interval time.Duration, do func(i int)) (stop func()) {
	var calls sync.WaitGroup
	stopped := make(chan struct{})
	calls.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for i := range n {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				calls.Go(func() { do(i) })
			}
		}
	})
	return func() { close(stopped); calls.Wait() }
}
