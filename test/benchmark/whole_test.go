package benchmark

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// startWhole starts a manager in stock's place, with kubeadm's command line. It does not wait.
func (r rig) startWhole(b *testing.B, who contender) *cluster.Reeve {
	b.Helper()
	program := r.Stock()
	if who == reeve {
		program = harness.Try(r.InPlace(r.Program)).Must(b)
	}
	flags := slices.Concat([]string{cluster.KubeadmControllers}, equalLimits, nodeFlags)
	manager := harness.Try(r.StartManager(b.Context(), nil, program, flags...)).Must(b)
	b.Cleanup(manager.Kill)
	return manager
}

var (
	wholeResident  = figure{"resident memory, settled", "MiB", 1.0 / 5}
	anonymous      = figure{"of that, not the program's file", "MiB", 0}
	wholePeak      = figure{"resident memory, peak", "MiB", 1.0 / 5}
	hourCPU        = figure{"CPU for an hour's work", "s", 1.0 / 6}
	hourWrites     = figure{"API writes for that", "", 1}
	hourServerCPU  = figure{"API server's CPU for that", "s", 1}
	hourWall       = figure{"wall time for that", "s", 1}
	restCPU        = figure{"CPU at rest", "ms/s", 1.0 / 5}
	startAfterWork = figure{"cold start, right after the previous run", "s", 1.0 / 2}
	rolloutTail    = figure{"readiness to slice during a rollout, 99th", "ms", 1}
	namespaceWall  = figure{"deleting a namespace of 5,000 objects", "s", 1}
	threeResident  = figure{"three machines: resident memory", "MiB", 1.0 / 2}
	threeCPU       = figure{"three machines: CPU for an hour's work", "s", 1}
)

// BenchmarkWhole is Reeve alone against stock alone, each with two standbys, on the mixed cluster.
func BenchmarkWhole(b *testing.B) {
	r := newRig(b)
	r.fillMixed(b)
	if !harness.Try(r.AtLeast(37)).Must(b) { // its lists cannot be streamed
		wholePeak.target = 1.0 / 3
	}
	b.Run("ColdStart", r.benchmarkColdStart)
	b.Run("Work", func(b *testing.B) {
		hours := 0
		compare(b, []figure{
			wholeResident, anonymous, wholePeak, hourCPU, hourWrites, hourServerCPU, hourWall,
			restCPU, startAfterWork, rolloutTail, namespaceWall, threeResident, threeCPU,
		}, func(who contender) run {
			hours++
			return r.measureWhole(b, who, hours)
		})
	})
}

func (r rig) measureWhole(b *testing.B, who contender, nth int) run {
	b.Helper()
	defer r.dropLeases(b)
	leader, took := r.startCold(b, who)
	result, machines := run{startAfterWork: took.Seconds()}, []*cluster.Process{leader.Process}
	for range 2 {
		machines = append(machines, r.startWhole(b, who).Process)
	}
	for _, machine := range machines {
		defer machine.Kill()
	}
	r.awaitGarbageCollector(b)
	awaitCalm(b, machines...)

	awaitProfile := profile(b, who, leader)
	mark, began := r.Mark(b), time.Now()
	spent, serverSpent, allSpent := meter(b, leader.Process), meter(b, r.APIServer()), meter(b, machines...)
	latencies := r.playHour(b, nth)
	result[hourWall] = time.Since(began).Seconds()
	<-time.After(afterWork)
	result[hourCPU], result[hourServerCPU], result[threeCPU] = spent().Seconds(), serverSpent().Seconds(), allSpent().Seconds()
	result[hourWrites], result[rolloutTail] = r.countWrites(b, stock, mark), milliseconds(percentile(latencies, 99))
	awaitProfile()

	result[namespaceWall] = r.deleteFullNamespace(b).Seconds()
	<-time.After(afterWork)
	spent = meter(b, leader.Process)
	<-time.After(restPeriod)
	result[restCPU] = milliseconds(spent()) / restPeriod.Seconds()
	result[wholeResident], result[wholePeak] = memory(b, leader.Process)
	result[anonymous] = anonymousMemory(b, leader.Process)
	result[threeResident], _ = memory(b, machines...)
	r.wantUndisturbed(b, who, leader)
	return result
}

// wantUndisturbed fails if the figures are not those of a leader with all its controllers.
func (r rig) wantUndisturbed(b *testing.B, who contender, leader *cluster.Reeve) {
	b.Helper()
	lease := harness.Try(r.Client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(b.Context(), string(stock), metav1.GetOptions{})).Must(b)
	if changes := ptr.Deref(lease.Spec.LeaseTransitions, 0); changes > 0 {
		b.Errorf("The leader has changed %d times", changes)
	}
	if who == reeve {
		awaitAllRunning(b, leader)
	}
}

const (
	// afterWork is longer than either manager puts off what follows from its work.
	afterWork = 12 * time.Second
	// restPeriod holds one of the garbage collections that Go forces on an idle process.
	restPeriod = 2 * time.Minute
)

// BenchmarkSmall is the same two on a cluster of one Node and 50 pods.
func BenchmarkSmall(b *testing.B) {
	const smallApps = 5
	resident, cpu := figure{"resident memory", "MiB", 1.0 / 2}, figure{"CPU at rest", "ms/s", 0}
	r := newRig(b)
	r.simulateNodes(b, 1)
	put := serverStore(r.Client)
	inParallel(b, smallApps, func(ctx context.Context, i int) error {
		deployment := objects.Deployment(namespace, appName(i), podsPerApp)
		deployment.Spec.Template.Spec = objects.RealisticPodSpec()
		return errors.Join(put(ctx, newService(namespace, deployment.Name, deployment.Spec.Selector.MatchLabels)), put(ctx, deployment))
	})
	compare(b, []figure{resident, anonymous, cpu}, func(who contender) run {
		defer r.dropLeases(b)
		manager := r.startWhole(b, who)
		defer manager.Kill()
		r.awaitGarbageCollector(b)
		<-time.After(afterWork)
		// Some work comes first, since code that has never run is not resident.
		r.release(b, rand.String(8), "deployments", smallApps, func(i int) metav1.ObjectMeta {
			return metav1.ObjectMeta{Namespace: namespace, Name: appName(i)}
		})
		r.awaitDeployments(b, "")
		<-time.After(afterWork)
		spent := meter(b, manager.Process)
		<-time.After(restPeriod)
		result := run{cpu: milliseconds(spent()) / restPeriod.Seconds(), anonymous: anonymousMemory(b, manager.Process)}
		result[resident], _ = memory(b, manager.Process)
		r.wantUndisturbed(b, who, manager)
		return result
	})
}
