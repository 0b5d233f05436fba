package builtin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/differential"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// Each manager builds a cluster, and then gets the other's.
func TestEndpointsBesideStock(t *testing.T) {
	other := &harness.Env{Cluster: harness.StartCluster(t), Program: env.Program}
	addNodes(t, other.Cluster)
	stock := startStockEndpoints(t, other.Cluster)
	reeve := startEndpoints(t, &env, env.URL())

	if !t.Run("building", func(t *testing.T) {
		shadow := env.StartShadow(t, other.Cluster, []string{"endpoints-controller", "endpointslice-controller"}, fmt.Sprint("--max-endpoints-per-slice=", sliceLimit))
		t.Cleanup(func() { shadow.WantAgreement(t) })
		differential.Scenario[published]{History: newServiceHistory, Nudge: nudge, Observe: observePublished}.Run(t, env.Cluster, other.Cluster)
		for name, test := range behaviours {
			env.InSpaces(t, map[string]func(harness.Space){name: func(s harness.Space) { test(serviceSpace{s}) }})
		}
		// Histories seldom leave these to be taken over.
		other.InSpaces(t, map[string]func(harness.Space){
			"stock over capacity":      func(s harness.Space) { truncatesACrowd(serviceSpace{s}) },
			"stock shared by capacity": func(s harness.Space) { sharesByCapacity(serviceSpace{s}) },
			"roles": func(s harness.Space) {
				harness.Must(s.T, other.InstallRoles(s.T.Context(), cluster.BuiltinServiceAccounts))
			},
		})
	}) {
		return
	}
	namespaces := settleServices(t, other.Cluster)
	stock.Kill()
	reeve.Stop(t)

	t.Run("takeover", func(t *testing.T) {
		t.Parallel()
		mark, probe := other.Mark(t), serviceSpace{other.NewSpace(t)}
		startEndpoints(t, other, other.URL())
		probe.letCatchUp()
		other.LetLeaderRun(t)
		for _, write := range other.WritesSince(t, mark, "") {
			if write.Namespace != probe.Name {
				t.Errorf("Reeve wrote: %s", write)
			}
		}
	})
	t.Run("hand-back", func(t *testing.T) {
		t.Parallel()
		before := publishedVersions(t, namespaces)
		startStockEndpoints(t, env.Cluster, "--concurrent-endpoint-syncs=1", "--concurrent-service-endpoint-syncs=1")
		newServiceSpace(t).letCatchUp()
		if diff := cmp.Diff(before, publishedVersions(t, namespaces)); diff != "" {
			t.Errorf("Stock wrote (-before +after):\n%s", diff)
		}
	})
}

func startStockEndpoints(t *testing.T, c *cluster.Cluster, flags ...string) *cluster.Process {
	t.Helper()
	stock := harness.Try(c.StartStock(slices.Concat(endpointsFlags, flags, []string{"--leader-elect=false", "--kube-api-qps=1000"})...)).Must(t)
	t.Cleanup(stock.Kill)
	return stock
}

// settleServices returns the histories' namespaces once both managers are done with
// them. A last comparison can pass while both have the same work left.
func settleServices(t *testing.T, stock *cluster.Cluster) (namespaces []string) {
	t.Helper()
	newServiceSpace(t).letCatchUp()
	for _, namespace := range harness.Try(stock.Client.CoreV1().Namespaces().List(t.Context(), metav1.ListOptions{})).Must(t).Items {
		if !strings.HasPrefix(namespace.Name, "seed-") {
			continue
		}
		namespaces = append(namespaces, namespace.Name)
		ours, theirs := differential.Side{Cluster: env.Cluster, Namespace: namespace.Name}, differential.Side{Cluster: stock, Namespace: namespace.Name}
		harness.Eventually(t, func(ctx context.Context) error {
			if diff := cmp.Diff(harness.Try(observePublished(ctx, theirs)).Must(t), harness.Try(observePublished(ctx, ours)).Must(t)); diff != "" {
				harness.Must(t, nudge(ctx, theirs))
				return fmt.Errorf("%s differs (-stock +reeve):\n%s", namespace.Name, diff)
			}
			return nil
		})
	}
	return namespaces
}

// publishedVersions returns the resource version of all that is published in namespaces, but for
// the slices that stock rewrites at its start even if it has built them itself.
func publishedVersions(t *testing.T, namespaces []string) map[string]string {
	t.Helper()
	newerRelease := harness.Try(env.AtLeast(37)).Must(t)
	all := map[string]string{}
	for _, namespace := range namespaces {
		state := harness.Try(list(t.Context(), differential.Side{Cluster: env.Cluster, Namespace: namespace})).Must(t)
		for _, obj := range state.endpoints {
			all[namespace+" Endpoints "+obj.Name] = obj.ResourceVersion
		}
		for _, obj := range state.slices {
			switch {
			case sharedByCapacity(state.services[obj.Labels[discoveryv1.LabelServiceName]]): // it may not have counted the Nodes yet
			case !newerRelease && len(obj.Ports) == 0 && !state.isPlaceholder(obj): // it takes nil ports to differ from none
			default:
				all[namespace+" EndpointSlice "+obj.Name] = obj.ResourceVersion
			}
		}
	}
	return all
}

// isPlaceholder reports whether slice is empty, and its Service's only one of that family.
func (c contents) isPlaceholder(slice discoveryv1.EndpointSlice) bool {
	return len(slice.Endpoints) == 0 && !slices.ContainsFunc(c.slices, func(other discoveryv1.EndpointSlice) bool {
		return other.Name != slice.Name && other.GenerateName == slice.GenerateName && other.AddressType == slice.AddressType
	})
}

func sharedByCapacity(service *corev1.Service) bool {
	return service != nil && service.Annotations[corev1.AnnotationTopologyMode] == "Auto"
}
