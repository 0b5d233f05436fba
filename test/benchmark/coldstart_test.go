package benchmark

import (
	"context"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/metadata"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// benchmarkColdStart passes if Reeve takes half of stock's time, or little more than a bare client.
func (r rig) benchmarkColdStart(b *testing.B) {
	const ofStock, ofBareClient = 1.0 / 2, 1.2
	start := figure{"cold start, until a new Deployment has its pods", "s", 0}
	list := figure{"a bare client's lists, just before", "s", 0}
	peer, ours := compare(b, []figure{start, list}, func(who contender) run {
		defer r.dropLeases(b)
		result := run{list: r.listAll(b).Seconds()}
		leader, took := r.startCold(b, who)
		defer leader.Kill()
		result[start] = took.Seconds()
		r.awaitGarbageCollector(b)
		awaitCalm(b, leader.Process)
		return result
	})
	if took := ours.median(start); took > ofStock*peer.median(start) && took > ofBareClient*ours.median(list) {
		b.Errorf("The cold start takes over %v of stock's time, and over %v of a bare client's", ofStock, ofBareClient)
	}
}

// startCold returns a leader, and how long it took to give a new Deployment its pods.
func (r rig) startCold(b *testing.B, who contender) (*cluster.Reeve, time.Duration) {
	b.Helper()
	deployments := r.Client.AppsV1().Deployments(namespace)
	first := objects.Deployment(namespace, "first-"+rand.String(8), podsPerApp)
	harness.Try(deployments.Create(b.Context(), first, metav1.CreateOptions{})).Must(b)
	opts := fromNow
	opts.LabelSelector = metav1.FormatLabelSelector(first.Spec.Selector)
	watcher := harness.Try(r.Client.CoreV1().Pods(namespace).Watch(b.Context(), opts)).Must(b)
	defer watcher.Stop()

	began, leader, pods := time.Now(), r.startWhole(b, who), map[string]bool{}
	awaitWatch(b, watcher, func(pod *corev1.Pod) bool { pods[pod.Name] = true; return len(pods) == podsPerApp })
	took := time.Since(began)
	harness.Must(b, deployments.Delete(b.Context(), first.Name, metav1.DeleteOptions{}))
	return leader, took
}

// listAll times plain lists, all at once and from the API server's cache, of each resource that Reeve watches.
func (r rig) listAll(b *testing.B) time.Duration {
	b.Helper()
	served := harness.Try(r.Client.Discovery().ServerPreferredResources()).Must(b)
	served = discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch"}}, served)
	metadataClient := harness.Try(metadata.NewForConfig(r.Config)).Must(b)
	began := time.Now()
	lists, ctx := errgroup.WithContext(b.Context())
	for resource := range harness.Try(discovery.GroupVersionResources(served)).Must(b) {
		if resource.Resource != "events" {
			lists.Go(func() error { return r.list(ctx, metadataClient, resource) })
		}
	}
	harness.Must(b, lists.Wait())
	return time.Since(began)
}

// list reads only the metadata of those objects of which Reeve needs no more.
func (r rig) list(ctx context.Context, metadataClient metadata.Interface, resource schema.GroupVersionResource) error {
	groupVersion, cached := resource.GroupVersion(), metav1.ListOptions{ResourceVersion: "0"}
	if !scheme.Scheme.IsVersionRegistered(groupVersion) || slices.Contains([]string{"secrets", "configmaps"}, resource.Resource) {
		_, err := metadataClient.Resource(resource).List(ctx, cached)
		return err
	}
	root := dynamic.LegacyAPIPathResolverFunc(groupVersion.WithKind(""))
	_, err := r.Client.CoreV1().RESTClient().Get().AbsPath(root, groupVersion.String(), resource.Resource).
		SetHeader("Accept", runtime.ContentTypeProtobuf).VersionedParams(&cached, scheme.ParameterCodec).Do(ctx).Get()
	return err
}
