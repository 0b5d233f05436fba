package benchmark

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const (
	// heapLimit is for sharedControllers on BenchmarkStock's cluster.
	heapLimit = 35 << 20
	// podBudget is each pod's share of that, with its tenth of a Deployment, a ReplicaSet and a Service.
	podBudget = 2600
	// internedFor is how many seconds the tables through which strings are shared take to empty.
	internedFor = 12
)

// liveHeap returns the bytes that a daemon holds.
func liveHeap(tb testing.TB, daemon *cluster.Reeve) float64 {
	tb.Helper()
	// What pools hold, and what is allocated during a collection, counts as live too.
	least := math.Inf(1)
	for range 5 {
		_, _, err := daemon.Get(tb.Context(), "/debug/pprof/heap?gc=1")
		harness.Must(tb, err)
		least = min(least, gauge(tb, daemon, "go_gc_heap_live_bytes"))
	}
	return least
}

func gauge(tb testing.TB, daemon *cluster.Reeve, name string) float64 {
	tb.Helper()
	_, metrics, err := daemon.Get(tb.Context(), "/metrics")
	harness.Must(tb, err)
	value := regexp.MustCompile(`(?m)^` + name + ` (.*)$`).FindStringSubmatch(metrics)[1]
	return harness.Try(strconv.ParseFloat(value, 64)).Must(tb)
}

// TestBytesForEachPod holds the heap on a synthetic cluster, which is quicker to fill than a real one.
func TestBytesForEachPod(t *testing.T) {
	const smallApps, largeApps = 20, 220
	r := newRig(t)
	server, kubeconfig := r.startFake(t)
	config := harness.Try(clientcmd.BuildConfigFromFlags("", kubeconfig)).Must(t)
	endpoints := kubernetes.NewForConfigOrDie(config).CoreV1().Endpoints(namespace)
	harness.Must(t, server.Put(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
	inParallel(t, nodes, func(ctx context.Context, i int) error { return server.Put(ctx, newNode(i)) })
	heapWith := func(from, to int) float64 {
		inParallel(t, to-from, func(ctx context.Context, i int) error { return shopApp(from+i).create(ctx, server.Put) })
		var heap float64
		for _, idle := range []int{1, internedFor} { // the first daemon writes the statuses and slices
			daemon := r.start(t, reeve, append(nodeFlags, sharedControllers, "--leader-elect=false", "--kubeconfig="+kubeconfig)...)
			awaitAllRunning(t, daemon)
			harness.Eventually(t, func(ctx context.Context) error {
				_, err := endpoints.Get(ctx, appName(to-1), metav1.GetOptions{})
				return err
			})
			awaitIdleFor(t, idle, daemon.Process)
			heap = liveHeap(t, daemon)
			daemon.Kill()
		}
		return heap
	}
	small, large := heapWith(0, smallApps), heapWith(smallApps, largeApps)
	perPod := (large - small) / ((largeApps - smallApps) * podsPerApp)
	if t.Logf("%.1f MiB, and %.0f bytes for each further pod", small/(1<<20), perPod); perPod > podBudget {
		t.Errorf("Each pod takes %.0f bytes, and may take %d", perPod, podBudget)
	}
}

// benchmarkTakeover kills a leader, so that its successor knows nothing of what it wrote.
func (r rig) benchmarkTakeover(b *testing.B) {
	defer r.dropLeases(b)
	leader := r.start(b, reeve, append(nodeFlags, sharedControllers)...)
	awaitAllRunning(b, leader)
	awaitIdleFor(b, internedFor, leader.Process)
	heap := liveHeap(b, leader)
	if fmt.Printf("The live heap is %.1f MiB\n", heap/(1<<20)); heap > heapLimit {
		b.Errorf("That is more than %d MiB", heapLimit>>20)
	}

	defer r.createBudgets(b)()
	r.awaitBudgets(b)
	successor := r.start(b, reeve, append(nodeFlags, sharedControllers)...)
	defer successor.Kill()
	r.awaitStandby(b, reeve, successor)
	mark := r.Mark(b)
	r.endAndChange(b, leader, syscall.SIGKILL)
	awaitIdleFor(b, 20, successor.Process) // longer than a catch-up on an old etcd
	harness.Must(b, r.setChangedApps(b.Context(), true))
	lists, pages := map[string]int{}, 0
	for _, request := range harness.Try(r.RequestsSince(mark)).Must(b) {
		if request.Verb == "list" && strings.Contains(request.URI, "continue=") {
			pages++
		} else if request.Verb == "list" {
			lists[request.Resource]++
		}
	}
	fmt.Printf("The successor listed %v, and read %d further pages\n", lists, pages)
	for resource, n := range lists {
		if n > 2 {
			b.Errorf("It listed %s %d times", resource, n)
		}
	}
}
