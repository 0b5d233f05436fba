package benchmark

import (
	"context"
	"errors"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// Each wave has so many namespaces, each with 20 pods and a CRD's object. No name is used twice.
const (
	tenantsPerWave, podsPerTenant = 20, 20
	warmingWaves, measuredWaves   = 2, 10
	// rememberedEvents is more than the 4,096 that client-go keeps for each recorder, to count and limit repeats.
	rememberedEvents = 4500
)

// BenchmarkChurn shows that neither a leader nor a standby keeps anything of pods, namespaces and CRDs that have gone.
func BenchmarkChurn(b *testing.B) {
	const flat = 1.05
	r := newRig(b)
	r.simulateNodes(b, 10)
	leader := r.startWhole(b, reeve)
	r.awaitGarbageCollector(b)
	standby := r.startWhole(b, reeve)
	r.fillBoundedCaches(b)

	var figures []figure
	waves := 0
	after := func(more int) series {
		for range more {
			waves++
			r.playWave(b, waves)
		}
		awaitIdleFor(b, internedFor, leader.Process, standby.Process)
		result := run{}
		figures = nil
		for i, daemon := range []*cluster.Reeve{leader, standby} {
			role := []string{"leader", "standby"}[i]
			heap, goroutines := figure{role + ": live heap", "MiB", flat}, figure{role + ": goroutines", "", flat}
			result[heap], result[goroutines] = liveHeap(b, daemon)/(1<<20), gauge(b, daemon, "go_goroutines")
			figures = append(figures, heap, goroutines)
		}
		return series{name: fmt.Sprint(waves, " waves"), runs: []run{result}}
	}
	early, late := after(warmingWaves), after(measuredWaves)
	report(b, figures, early, late)
}

// fillBoundedCaches fills those of events and of recent owners, which would otherwise grow for hundreds of waves.
func (r rig) fillBoundedCaches(b *testing.B) {
	b.Helper()
	const tenant = "first"
	put := serverStore(r.Client)
	harness.Must(b, put(b.Context(), newTenant(tenant)))
	inParallel(b, rememberedEvents, func(ctx context.Context, i int) error {
		deployment := objects.Deployment(tenant, appName(i), 1)
		deployment.Spec.Template.Spec = unscheduledPodSpec()
		return put(ctx, deployment)
	})
	awaitEach(b, r.Client.AppsV1().RESTClient(), "deployments", &appsv1.Deployment{}, "",
		func(d *appsv1.Deployment) bool { return d.Status.Replicas == 1 })
	r.deleteTenants(b)
}

func newTenant(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: objects.Labels{"tenant": "yes"}}}
}

func (r rig) deleteTenants(b *testing.B) {
	b.Helper()
	harness.Try(r.Kubectl(b.Context(), "", "delete", "namespaces", "--selector=tenant", "--wait=false")).Must(b)
	awaitEach(b, r.Client.CoreV1().RESTClient(), "namespaces", &corev1.Namespace{}, "tenant", func(*corev1.Namespace) bool { return false })
}

// playWave brings tenants up, and deletes their namespaces and their CRDs.
func (r rig) playWave(b *testing.B, wave int) {
	b.Helper()
	name := func(i int) string { return fmt.Sprint("wave-", wave, "-", i) }
	kind := func(i int) objects.Custom { return objects.Custom{Kind: "Widget", Group: name(i) + ".test.reeve.dev"} }
	definitions := make([]string, tenantsPerWave)
	for i := range definitions {
		definitions[i] = kind(i).CRD()
	}
	harness.InstallCRDs(b, r.Cluster, definitions...)

	put := serverStore(r.Client)
	inParallel(b, tenantsPerWave, func(ctx context.Context, i int) error {
		deployment := objects.Deployment(name(i), name(i), podsPerTenant)
		deployment.Spec.Template.Spec = objects.RealisticPodSpec()
		selector := deployment.Spec.Selector.MatchLabels
		return errors.Join(
			put(ctx, newTenant(name(i))),
			put(ctx, newQuota(metav1.ObjectMeta{Namespace: name(i), Name: name(i)})),
			put(ctx, newService(name(i), name(i), selector)),
			put(ctx, objects.MaxUnavailable(name(i), name(i), selector, "2")),
			put(ctx, deployment),
			r.createCustom(ctx, kind(i), name(i), name(i)),
		)
	})
	r.awaitDeployments(b, "")
	r.deleteTenants(b)
	harness.Try(r.Kubectl(b.Context(), "", "delete", "customresourcedefinitions", "--all", "--wait=false")).Must(b)
}
