package benchmark

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reeve-k8s/reeve/test/internal/fakemetrics"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// The mixed cluster has 10,000 pods: 8,000 of Deployments, 1,200 of DaemonSets, 500 of StatefulSets and 300 of Jobs.
const (
	teams                        = 50
	mixedApps, oldRevisions      = 800, 10
	daemonSets                   = 4
	statefulSets, podsPerSet     = 100, 5
	finishedJobs, podsPerJob     = 100, 3
	autoscaledApps               = 100
	customKinds, objectsPerKind  = 100, 20
	helmSecrets, helmsConfigMaps = 2500, 2500
)

func mixedApp(i int) app {
	return app{namespace: teamName(i % teams), name: appName(i), number: i, firstNode: i * podsPerApp % nodes, oldRevisions: oldRevisions}
}

func customKind(i int) objects.Custom {
	return objects.Custom{Kind: fmt.Sprint("Widget", i), Group: fmt.Sprint("group-", i/5, ".test.reeve.dev")}
}

// inTeam names the i-th object of a kind, and spreads them over the namespaces.
func inTeam(prefix string, i int) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: teamName(i % teams), Name: fmt.Sprint(prefix, "-", i)}
}

// fillMixed makes the mixed cluster, and leaves it at rest with no manager.
func (r rig) fillMixed(b *testing.B) {
	b.Helper()
	put := serverStore(r.Client)
	putEach := func(n int, object func(i int) runtime.Object) {
		inParallel(b, n, func(ctx context.Context, i int) error { return put(ctx, object(i)) })
	}
	putEach(teams, func(i int) runtime.Object { return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: teamName(i)}} })
	r.fillCustomKinds(b)
	putEach(helmSecrets, func(i int) runtime.Object {
		secret := helmRelease(i, 4000<<(i%5))
		secret.Namespace = teamName(i / 10 % teams)
		return secret
	})
	putEach(helmsConfigMaps, func(i int) runtime.Object {
		return &corev1.ConfigMap{ObjectMeta: inTeam("settings", i), Data: map[string]string{"file": strings.Repeat("a", 1000<<(i%5))}}
	})
	inParallel(b, mixedApps, func(ctx context.Context, i int) error {
		return errors.Join(mixedApp(i).create(ctx, put), put(ctx, mixedApp(i).budget()))
	})
	r.autoscale(b, put)
	putEach(statefulSets*podsPerSet, func(i int) runtime.Object { return newSharedVolume(i) })
	putEach(statefulSets, func(i int) runtime.Object { return newDatabase(i) })
	putEach(statefulSets, func(i int) runtime.Object {
		set := newDatabase(i)
		return newService(set.Namespace, set.Name, set.Spec.Selector.MatchLabels)
	})
	putEach(daemonSets, func(i int) runtime.Object { return newAgent(inTeam("agent", i)) })
	putEach(finishedJobs, func(i int) runtime.Object { return newJob(inTeam("report", i), podsPerJob, podsPerJob) })

	r.simulateNodes(b, nodes)
	b.Cleanup(r.finishJobPods(b, metav1.NamespaceAll, corev1.PodRunning))
	builder := r.startWhole(b, reeve)
	defer r.dropLeases(b)
	defer builder.Kill()
	r.awaitWorkloads(b)
	// Quotas come last, since each costs the API server a write for every pod.
	putEach(teams, func(i int) runtime.Object { return newQuota(inTeam("limit", i)) })
	awaitCalm(b, builder.Process)
}

func (r rig) fillCustomKinds(b *testing.B) {
	b.Helper()
	definitions := make([]string, customKinds)
	for i := range definitions {
		definitions[i] = customKind(i).CRD()
	}
	harness.InstallCRDs(b, r.Cluster, definitions...)
	inParallel(b, customKinds*objectsPerKind, func(ctx context.Context, i int) error {
		meta := inTeam("widget", i)
		return r.createCustom(ctx, customKind(i/objectsPerKind), meta.Namespace, meta.Name)
	})
}

func (r rig) createCustom(ctx context.Context, kind objects.Custom, namespace, name string) error {
	_, err := r.Dynamic.Resource(kind.Resource()).Namespace(namespace).Create(ctx, kind.New(namespace, name, 1), metav1.CreateOptions{})
	return err
}

// autoscale gives the last apps autoscalers, and a load that keeps them at their minimum.
func (r rig) autoscale(b *testing.B, put store) {
	b.Helper()
	metrics, usage := &fakemetrics.Server{}, map[string][]fakemetrics.Series{}
	metrics.Serve(b, r.Cluster)
	for i := mixedApps - autoscaledApps; i < mixedApps; i++ {
		a := mixedApp(i)
		for pod := range podsPerApp {
			for _, container := range objects.RealisticPodSpec().Containers {
				usage[a.namespace] = append(usage[a.namespace],
					fakemetrics.Series{Metric: "cpu", Name: a.pod(pod), Container: container.Name, Labels: a.selector(), Value: "40m"})
			}
		}
		metrics.Set(a.namespace, usage[a.namespace]...)
		harness.Must(b, put(b.Context(), &autoscalingv2.HorizontalPodAutoscaler{
			ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: a.name},
			Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
				ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: a.name},
				MinReplicas:    new(int32(podsPerApp)), MaxReplicas: 2 * podsPerApp,
			},
		}))
	}
}

var oneDisk = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("10Gi")}

func newSharedVolume(i int) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("share-", i)}, Spec: corev1.PersistentVolumeSpec{
		Capacity: oneDisk, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		PersistentVolumeSource: corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{Server: "nfs.example.com", Path: fmt.Sprint("/", i)}},
	}}
}

func newDatabase(i int) *appsv1.StatefulSet {
	meta := inTeam("database", i)
	set := objects.StatefulSet(meta.Namespace, meta.Name, podsPerSet)
	set.Spec.ServiceName, set.Spec.Template.Spec = set.Name, objects.RealisticPodSpec()
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, Resources: corev1.VolumeResourceRequirements{Requests: oneDisk},
	}}}
	return set
}

func newAgent(meta metav1.ObjectMeta) *appsv1.DaemonSet {
	labels := objects.Labels{"app": meta.Name}
	set := &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: objects.RealisticPodSpec()},
	}}
	set.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	return set
}

func newJob(meta metav1.ObjectMeta, completions, parallelism int32) *batchv1.Job {
	job := &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{
		Completions: &completions, Parallelism: &parallelism, Template: corev1.PodTemplateSpec{Spec: objects.RealisticPodSpec()},
	}}
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return job
}

// newQuota is never reached.
func newQuota(meta metav1.ObjectMeta) *corev1.ResourceQuota {
	plenty := resource.MustParse("1P")
	return &corev1.ResourceQuota{ObjectMeta: meta, Spec: corev1.ResourceQuotaSpec{
		Hard: corev1.ResourceList{"pods": plenty, "requests.cpu": plenty, "requests.memory": plenty, "limits.memory": plenty},
	}}
}
