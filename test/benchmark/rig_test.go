// Package benchmark measures Reeve and a peer, such as the real stock manager, in
// turn, on one cluster, from outside their processes. It needs Linux.
package benchmark

import (
	"context"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// A contender is named as its program, its user and its Lease are.
type contender string

const (
	stock contender = "kube-controller-manager"
	reeve contender = cluster.ReeveUser
)

var equalLimits = []string{"--kube-api-qps=1000", "--kube-api-burst=1000"}

// rig is a cluster on which both managers run on equal terms: each serves its
// port, and is a plain user, whose requests are authorized, queued and audited.
type rig struct {
	*harness.Env
	stockKubeconfig string
}

func newRig(tb testing.TB) rig {
	tb.Helper()
	c := harness.StartCluster(tb)
	r := rig{Env: &harness.Env{Cluster: c, Program: harness.Try(cluster.BuildReeve(tb.Context(), c.Dir)).Must(tb)}}
	r.stockKubeconfig = harness.Try(c.WriteKubeconfig(c.URL(), string(stock))).Must(tb)
	harness.Try(c.Kubectl(tb.Context(), "", "create", "clusterrolebinding", "stock", "--clusterrole=cluster-admin", "--user="+string(stock))).Must(tb)
	harness.Must(tb, c.InstallRoles(tb.Context(), cluster.BuiltinSingleIdentity))
	evict(tb, r.Program)
	evict(tb, filepath.Join(c.Programs, string(stock)))
	return r
}

// start does not wait. The process ends with b at the latest.
func (r rig) start(tb testing.TB, who contender, flags ...string) *cluster.Reeve {
	tb.Helper()
	common, endpoint, err := r.DaemonFlags(tb.Context(), r.URL())
	harness.Must(tb, err)
	flags = slices.Concat(common, equalLimits, flags)
	var process *cluster.Process
	if who == stock {
		process, err = r.StartStock(append(flags, "--kubeconfig="+r.stockKubeconfig)...)
	} else {
		process, err = r.StartProcess(r.Program, append(flags, cluster.StockHasLetGo)...)
	}
	harness.Must(tb, err)
	tb.Cleanup(process.Kill)
	return &cluster.Reeve{Process: process, Endpoint: endpoint}
}

// simulateNodes runs so many until b ends.
func (r rig) simulateNodes(b *testing.B, n int) {
	b.Helper()
	names := make([]string, n)
	for i := range names {
		names[i] = nodeName(i)
	}
	harness.Must(b, r.SimulateNodes(b.Context(), names...))
}

// dropLeases spares the next manager the wait for one that was killed.
func (r rig) dropLeases(b *testing.B) {
	b.Helper()
	for _, who := range []contender{stock, reeve} {
		if err := r.Client.CoordinationV1().Leases(metav1.NamespaceSystem).Delete(b.Context(), string(who), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			harness.Must(b, err)
		}
	}
}

// inParallel calls do for each number below n.
func inParallel(tb testing.TB, n int, do func(ctx context.Context, i int) error) {
	tb.Helper()
	group, ctx := errgroup.WithContext(tb.Context())
	group.SetLimit(8)
	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}
	harness.Must(tb, group.Wait())
}

// fromNow are the options of a watch that begins with what exists. The version
// is "0", since an old etcd can leave a watch for the newest one waiting.
var fromNow = metav1.ListOptions{ResourceVersion: "0"}

// awaitWatch reads events until done accepts one.
func awaitWatch[T metav1.Object](b *testing.B, watcher watch.Interface, done func(T) bool) {
	b.Helper()
	for timeout := time.After(20 * time.Minute); ; {
		select {
		case event := <-watcher.ResultChan():
			obj, ok := event.Object.(T)
			if !ok {
				b.Fatalf("The watch failed: %v", event.Object)
			}
			if done(obj) {
				return
			}
		case <-timeout:
			b.Fatal("The awaited change never came")
		}
	}
}
