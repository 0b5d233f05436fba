package benchmark

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// An hour's work leaves the mixed cluster as it found it. Its apps are in turn those that are rolled, probed and scaled.
const (
	probedApps, scaledApps     = 100, 30
	rolledSets, drainedNodes   = 10, 5
	hourJobs, podsPerHourJob   = 20, 10
	previews, podsPerPreview   = 20, 5
	objectsInDoomedNamespace   = 5000
	betweenProbes, longestWait = 300 * time.Millisecond, 20 * time.Minute
)

// playHour returns how long each change of readiness took to reach its slice during the rollout. nth counts the hours.
func (r rig) playHour(b *testing.B, nth int) []time.Duration {
	b.Helper()
	latencies := make([][]time.Duration, probedApps)
	release := rand.String(8)
	r.release(b, release, "deployments", rolledApps, func(i int) metav1.ObjectMeta { return inTeam("app", i) })
	stopProbes := paced(probedApps, betweenProbes, func(i int) {
		a := mixedApp(rolledApps + i)
		latencies[i] = flip(b, r.Client, a, watchSlices(b, r.Client, a, a.name))
	})
	r.awaitDeployments(b, "release="+release)
	stopProbes()

	r.release(b, release, "statefulsets", rolledSets, func(i int) metav1.ObjectMeta { return inTeam("database", i) })
	r.scale(b, podsPerApp+5)
	put, passing := serverStore(r.Client), objects.Labels{"passing": release}
	inParallel(b, hourJobs, func(ctx context.Context, i int) error {
		job := newJob(inTeam("batch", i), podsPerHourJob, podsPerHourJob/2)
		job.Spec.Template.Labels = passing
		return put(ctx, job)
	})
	inParallel(b, previews, func(ctx context.Context, i int) error {
		meta := inTeam("preview", i)
		preview := objects.Deployment(meta.Namespace, meta.Name, podsPerPreview)
		preview.Spec.Template.Spec, preview.Spec.Template.Labels["passing"] = objects.RealisticPodSpec(), release
		return put(ctx, preview)
	})
	r.awaitWorkloads(b)

	r.scale(b, podsPerApp)
	inBackground := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	inParallel(b, hourJobs, func(ctx context.Context, i int) error {
		meta := inTeam("batch", i)
		return r.Client.BatchV1().Jobs(meta.Namespace).Delete(ctx, meta.Name, inBackground)
	})
	inParallel(b, previews, func(ctx context.Context, i int) error {
		meta := inTeam("preview", i)
		return r.Client.AppsV1().Deployments(meta.Namespace).Delete(ctx, meta.Name, inBackground)
	})
	awaitEach(b, r.Client.CoreV1().RESTClient(), "pods", &corev1.Pod{}, "passing="+release, func(*corev1.Pod) bool { return false })

	for i := range drainedNodes {
		// A probed pod is on a Node whose number ends in 0.
		r.drain(b, nodeName((nth*drainedNodes+i)*podsPerApp%nodes+5))
	}
	r.awaitWorkloads(b)
	return slices.Concat(latencies...)
}

// release gives workloads a new pod template, and labels them with its name.
func (r rig) release(b *testing.B, name, resource string, n int, workload func(i int) metav1.ObjectMeta) {
	b.Helper()
	r.patchWorkloads(b, resource, n, workload,
		fmt.Appendf(nil, `{"metadata":{"labels":{"release":%[1]q}},"spec":{"template":{"metadata":{"annotations":{"release":%[1]q}}}}}`, name))
}

func (r rig) scale(b *testing.B, replicas int) {
	b.Helper()
	r.patchWorkloads(b, "deployments", scaledApps, func(i int) metav1.ObjectMeta { return inTeam("app", rolledApps+probedApps+i) },
		fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
}

func (r rig) patchWorkloads(b *testing.B, resource string, n int, workload func(i int) metav1.ObjectMeta, patch []byte) {
	b.Helper()
	inParallel(b, n, func(ctx context.Context, i int) error {
		meta := workload(i)
		return r.Client.AppsV1().RESTClient().Patch(types.MergePatchType).Namespace(meta.Namespace).Resource(resource).Name(meta.Name).
			Body(patch).Do(ctx).Error()
	})
}

// drain evicts what kubectl drain would, and then opens the Node again.
func (r rig) drain(b *testing.B, node string) {
	b.Helper()
	cordon := func(on bool) {
		patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, on)
		harness.Try(r.Client.CoreV1().Nodes().Patch(b.Context(), node, types.MergePatchType, patch, metav1.PatchOptions{})).Must(b)
	}
	cordon(true)
	defer cordon(false)
	onNode := metav1.ListOptions{FieldSelector: "spec.nodeName=" + node + ",status.phase=Running", ResourceVersion: "0"}
	pods := harness.Try(r.Client.CoreV1().Pods(metav1.NamespaceAll).List(b.Context(), onNode)).Must(b).Items
	inParallel(b, len(pods), func(ctx context.Context, i int) error {
		if metav1.GetControllerOf(&pods[i]).Kind == "DaemonSet" {
			return nil
		}
		return cluster.Await(ctx, longestWait, func(ctx context.Context) error {
			if err := objects.Evict(ctx, r.Client, &pods[i]); !apierrors.IsNotFound(err) {
				return err
			}
			return nil
		})
	})
}

// deleteFullNamespace fills one with pods, ConfigMaps, Secrets and custom objects, and returns how long it takes to go.
func (r rig) deleteFullNamespace(b *testing.B) time.Duration {
	b.Helper()
	put := serverStore(r.Client)
	doomed := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "doomed-", Labels: objects.Labels{"doomed": "yes"}}}
	harness.Must(b, put(b.Context(), doomed))
	inParallel(b, objectsInDoomedNamespace, func(ctx context.Context, i int) error {
		meta := metav1.ObjectMeta{Namespace: doomed.Name, Name: fmt.Sprint("object-", i)}
		switch i % 10 {
		case 0:
			_, err := r.Client.CoreV1().Pods(doomed.Name).Create(ctx, &corev1.Pod{ObjectMeta: meta, Spec: unscheduledPodSpec()}, metav1.CreateOptions{})
			return err
		case 1:
			return r.createCustom(ctx, customKind(i/10%customKinds), meta.Namespace, meta.Name)
		case 2, 3, 4, 5:
			return put(ctx, &corev1.Secret{ObjectMeta: meta})
		default:
			return put(ctx, &corev1.ConfigMap{ObjectMeta: meta})
		}
	})
	began := time.Now()
	harness.Must(b, r.Client.CoreV1().Namespaces().Delete(b.Context(), doomed.Name, metav1.DeleteOptions{}))
	awaitEach(b, r.Client.CoreV1().RESTClient(), "namespaces", &corev1.Namespace{}, "doomed", func(*corev1.Namespace) bool { return false })
	return time.Since(began)
}

func unscheduledPodSpec() corev1.PodSpec {
	spec := objects.RealisticPodSpec()
	spec.SchedulerName = "absent"
	return spec
}
