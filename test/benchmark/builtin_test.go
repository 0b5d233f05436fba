package benchmark

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const rolledApps, sliceFlips = 200, 100

var (
	// sharedControllers are those that the targets of this scenario were set for.
	sharedControllers = "--controllers=disruption,replicationcontroller,replicaset,deployment,endpoint,endpointslice," +
		"nodelifecycle,taint-eviction-controller,nodeipam,podgc,ttl,namespace,serviceaccount,root-ca-cert-publisher"
	nodeFlags = []string{
		"--allocate-node-cidrs", "--cluster-cidr=10.128.0.0/9",
		"--node-monitor-grace-period=1h", // the simulated Nodes share their cores with everything else
	}
)

// startNodes simulates the Nodes until b ends, and has Reeve write what the apps lack, such as their slices.
func (r rig) startNodes(b *testing.B) {
	b.Helper()
	r.simulateNodes(b, nodes)
	builder := r.start(b, reeve, append(nodeFlags, sharedControllers, "--leader-elect=false")...)
	defer builder.Kill()
	r.awaitDeployments(b, "")
	awaitIdle(b, builder.Process)
}

// flipSlice changes one of the apps that are never rolled.
func (r rig) flipSlice(b *testing.B, i int) []time.Duration {
	b.Helper()
	a := shopApp(rolledApps + i)
	return flip(b, r.Client, a, watchSlices(b, r.Client, a, a.name))
}

func (r rig) benchmarkRollout(b *testing.B) {
	var (
		resident = figure{"resident memory, settled", "MiB", 0.5}
		peak     = figure{"resident memory, peak", "MiB", 0.5}
		cpu      = figure{"CPU to roll 200 Deployments", "s", 0.5}
		writes   = figure{"API writes for that rollout", "", 1}
		wall     = figure{"wall time for that rollout", "s", 1}
		median   = figure{"readiness to slice, median", "ms", 1}
		tail     = figure{"readiness to slice, 95th", "ms", 1}
	)
	compare(b, []figure{resident, peak, cpu, writes, wall, median, tail}, func(who contender) run {
		manager := r.start(b, who, append(nodeFlags, sharedControllers, "--leader-elect=false")...)
		defer manager.Kill()
		r.flipSlice(b, 0)
		_, latencies := costOfChanges(b, sliceFlips, func(i int) []time.Duration { return r.flipSlice(b, i) }, manager.Process)
		result := run{median: milliseconds(percentile(latencies, 50)), tail: milliseconds(percentile(latencies, 95))}
		result[resident], _ = memory(b, manager.Process)

		mark, before, began := r.Mark(b), cpuTime(b, manager.Process), time.Now()
		r.roll(b)
		result[wall] = time.Since(began).Seconds()
		awaitIdleFor(b, 4, manager.Process) // longer than Reeve holds any write back
		result[cpu] = (cpuTime(b, manager.Process) - before).Seconds()
		result[writes] = r.countWrites(b, who, mark)
		_, result[peak] = memory(b, manager.Process)
		return result
	})
}

// roll keeps no old ReplicaSet, so that each round finds the same cluster.
func (r rig) roll(b *testing.B) {
	b.Helper()
	release := rand.String(8)
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{"release":%[1]q}},"spec":{"revisionHistoryLimit":0,"template":{"metadata":{"annotations":{"release":%[1]q}}}}}`, release)
	inParallel(b, rolledApps, func(ctx context.Context, i int) error {
		_, err := r.Client.AppsV1().Deployments(namespace).Patch(ctx, appName(i), types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
	r.awaitDeployments(b, "release="+release)
}

// countWrites includes events, and writes that were refused.
func (r rig) countWrites(b *testing.B, who contender, mark cluster.AuditMark) (total float64) {
	b.Helper()
	byResource := map[string]int{}
	for _, request := range harness.Try(r.RequestsOf(string(who), mark)).Must(b) {
		if request.IsWrite() {
			byResource[request.Resource]++
			total++
		}
	}
	fmt.Printf("%s wrote", who)
	for _, resource := range slices.Sorted(maps.Keys(byResource)) {
		fmt.Printf(" %s:%d", resource, byResource[resource])
	}
	fmt.Println()
	return total
}
