package benchmark

import (
	"context"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// A witness waits until some object shows an app's first pod as ready, or as not.
type witness interface {
	await(b *testing.B, ready bool)
	Stop()
}

type budgetWitness struct{ watch.Interface }

func watchBudget(b *testing.B, client kubernetes.Interface, a app) witness {
	b.Helper()
	opts := metav1.SingleObject(metav1.ObjectMeta{Name: a.name, ResourceVersion: fromNow.ResourceVersion})
	return budgetWitness{harness.Try(client.PolicyV1().PodDisruptionBudgets(a.namespace).Watch(b.Context(), opts)).Must(b)}
}

func (w budgetWitness) await(b *testing.B, ready bool) {
	b.Helper()
	healthy := int32(podsPerApp)
	if !ready {
		healthy--
	}
	awaitWatch(b, w, func(budget *policyv1.PodDisruptionBudget) bool { return budget.Status.CurrentHealthy == healthy })
}

type sliceWitness struct {
	watch.Interface
	pod string
}

func watchSlices(b *testing.B, client kubernetes.Interface, a app, service string) witness {
	b.Helper()
	opts := fromNow
	opts.LabelSelector = discoveryv1.LabelServiceName + "=" + service
	return sliceWitness{harness.Try(client.DiscoveryV1().EndpointSlices(a.namespace).Watch(b.Context(), opts)).Must(b), a.pod(0)}
}

func (w sliceWitness) await(b *testing.B, ready bool) {
	b.Helper()
	awaitWatch(b, w, func(slice *discoveryv1.EndpointSlice) bool {
		return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return e.TargetRef.Name == w.pod && *e.Conditions.Ready == ready })
	})
}

// setReady changes an app's first pod, and returns when the write was sent.
func setReady(ctx context.Context, client kubernetes.Interface, a app, ready bool) (time.Time, error) {
	pods := client.CoreV1().Pods(a.namespace)
	pod, err := pods.Get(ctx, a.pod(0), metav1.GetOptions{})
	if err != nil {
		return time.Time{}, err
	}
	condition := &pod.Status.Conditions[slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })]
	if condition.Status, condition.LastTransitionTime = corev1.ConditionFalse, metav1.Now(); ready {
		condition.Status = corev1.ConditionTrue
	}
	sent := time.Now()
	_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return sent, err
}

// flip makes a pod unready and ready again, and times each until the witness
// sees it. So no manager can fold two changes into one write of what is witnessed.
func flip(b *testing.B, client kubernetes.Interface, a app, w witness) (latencies []time.Duration) {
	b.Helper()
	defer w.Stop()
	w.await(b, true)
	for _, ready := range []bool{false, true} {
		sent := harness.Try(setReady(b.Context(), client, a, ready)).Must(b)
		w.await(b, ready)
		latencies = append(latencies, time.Since(sent))
	}
	return latencies
}

// costOfChanges returns the processes' CPU milliseconds for each change that so many flips make, and the latencies.
func costOfChanges(b *testing.B, flips int, flipOnce func(i int) []time.Duration, processes ...*cluster.Process) (cpu float64, latencies []time.Duration) {
	b.Helper()
	awaitIdle(b, processes...)
	before := cpuTime(b, processes...)
	for i := range flips {
		latencies = append(latencies, flipOnce(i)...)
	}
	awaitIdle(b, processes...)
	return milliseconds(cpuTime(b, processes...)-before) / float64(len(latencies)), latencies
}
