package benchmark

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const (
	releaseOnExit = "--feature-gates=ControllerManagerReleaseLeaderElectionLockOnExit=true"
	// changedApps are enough that a successor soon comes to one, in whatever order it goes through the budgets.
	changedApps = 25
)

var (
	firstWrite = figure{"from the signal to the successor's first write", "s", 0}
	afterLease = figure{"from winning the Lease to that write", "s", 0}
)

func (r rig) benchmarkHandover(b *testing.B) {
	defer r.createBudgets(b)()
	clean := r.handOver(b, "Reeve", reeve, syscall.SIGTERM)
	killed := r.handOver(b, "Reeve, killed", reeve, syscall.SIGKILL)
	figures := []figure{firstWrite, afterLease}
	plain := r.handOver(b, "stock", stock, syscall.SIGTERM)
	report(b, figures, plain, clean)
	report(b, figures, plain, killed)
	if r.stockHelpMentions(b, "ControllerManagerReleaseLeaderElectionLockOnExit") {
		report(b, figures, r.handOver(b, "stock, releasing on exit", stock, syscall.SIGTERM, releaseOnExit), clean)
	} else {
		b.Log("This release of stock cannot release its Lease on exit")
	}

	if ours, peer := clean.median(firstWrite), plain.median(firstWrite); ours > peer/30 {
		b.Errorf("A hand-over takes %.2f s, which is more than a thirtieth of stock's %.2f s", ours, peer)
	}
	if afterTerm, afterKill := percentile(clean.values(firstWrite), 100), percentile(killed.values(afterLease), 100); afterTerm > 0.5 || afterKill > 1 {
		b.Errorf("The worst first write came %.2f s after SIGTERM (target 0.5), and %.2f s after a killed leader's Lease was won (target 1)", afterTerm, afterKill)
	}
}

func (r rig) stockHelpMentions(b *testing.B, text string) bool {
	b.Helper()
	help := harness.Try(r.StartStock("--help")).Must(b)
	harness.Must(b, help.Wait(b.Context()))
	return strings.Contains(help.Log(), text)
}

// handOver ends one leader after another, each with a standby at rest beside it.
func (r rig) handOver(b *testing.B, name string, who contender, signal syscall.Signal, flags ...string) series {
	b.Helper()
	start := func() *cluster.Reeve { return r.start(b, who, append(flags, onlyBudgets)...) }
	settle := func(leader *cluster.Reeve) {
		r.awaitBudgets(b)
		flip(b, r.Client, shopApp(0), watchBudget(b, r.Client, shopApp(0)))
		awaitIdle(b, leader.Process)
	}
	leader := start()
	defer r.dropLeases(b)
	defer func() { leader.Kill() }()
	settle(leader)
	return repeat(name, func() run {
		successor := start()
		r.awaitStandby(b, who, successor)
		signalled, written, budget := r.endAndChange(b, leader, signal)
		// Were the write the old leader's, stock's figure would only look better.
		if leader = successor; who == reeve {
			harness.Must(b, successor.Await(b.Context(), "the successor logs that write", func(context.Context) error {
				if !strings.Contains(successor.Log(), fmt.Sprintf("key=%q", namespace+"/"+budget)) {
					return errors.New("it has not")
				}
				return nil
			}))
		}
		lease := harness.Try(r.Client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(b.Context(), string(who), metav1.GetOptions{})).Must(b)
		harness.Must(b, r.setChangedApps(b.Context(), true))
		settle(leader)
		return run{firstWrite: written.Sub(signalled).Seconds(), afterLease: written.Sub(lease.Spec.AcquireTime.Time).Seconds()}
	})
}

// awaitStandby waits until a replica is as ready to take over as it will get.
func (r rig) awaitStandby(b *testing.B, who contender, standby *cluster.Reeve) {
	b.Helper()
	harness.Must(b, standby.Await(b.Context(), "it stands by", func(ctx context.Context) error {
		if who == reeve {
			return standby.CheckState(ctx, "disruption-controller", "standby", "")
		}
		_, _, err := standby.Get(ctx, "/healthz")
		return err
	}))
	awaitIdle(b, standby.Process)
}

func (r rig) setChangedApps(ctx context.Context, ready bool) error {
	for i := range changedApps {
		if _, err := setReady(ctx, r.Client, shopApp(i*apps/changedApps), ready); err != nil {
			return err
		}
	}
	return nil
}

// endAndChange signals the leader, changes pods at once, and waits until some budget shows that.
func (r rig) endAndChange(b *testing.B, leader *cluster.Reeve, signal syscall.Signal) (signalled, written time.Time, name string) {
	b.Helper()
	watcher := harness.Try(r.Client.PolicyV1().PodDisruptionBudgets(namespace).Watch(b.Context(), fromNow)).Must(b)
	defer watcher.Stop()
	existing := 0
	awaitWatch(b, watcher, func(*policyv1.PodDisruptionBudget) bool { existing++; return existing == apps })

	signalled = time.Now()
	harness.Must(b, leader.Signal(signal))
	var changes errgroup.Group
	changes.Go(func() error { return r.setChangedApps(b.Context(), false) })
	awaitWatch(b, watcher, func(budget *policyv1.PodDisruptionBudget) bool {
		name = budget.Name
		return budget.Status.CurrentHealthy < podsPerApp
	})
	written = time.Now()
	harness.Must(b, changes.Wait())
	return signalled, written, name
}
