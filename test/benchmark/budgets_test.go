package benchmark

import (
	"context"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const (
	onlyBudgets = "--controllers=disruption"
	budgetFlips = 200
)

func (r rig) benchmarkBudgets(b *testing.B) {
	var (
		cpu      = figure{"CPU for each change of readiness", "ms", 1.0 / 12}
		start    = figure{"cold start, until every status is right", "s", 1.0 / 5}
		resident = figure{"resident memory, settled", "MiB", 1.0 / 3}
		peak     = figure{"resident memory, peak", "MiB", 1.0 / 3}
		median   = figure{"readiness to budget, median", "ms", 1}
		tail     = figure{"readiness to budget, 95th", "ms", 1}
	)
	compare(b, []figure{cpu, start, resident, peak, median, tail}, func(who contender) run {
		defer r.createBudgets(b)()
		began := time.Now()
		manager := r.start(b, who, onlyBudgets, "--leader-elect=false")
		defer manager.Kill()
		awaitProfile := profile(b, who, manager)
		r.awaitBudgets(b)
		result := run{start: time.Since(began).Seconds()}
		awaitProfile()

		var latencies []time.Duration
		result[cpu], latencies = costOfChanges(b, budgetFlips, func(i int) []time.Duration {
			return flip(b, r.Client, shopApp(i), watchBudget(b, r.Client, shopApp(i)))
		}, manager.Process)
		result[median], result[tail] = milliseconds(percentile(latencies, 50)), milliseconds(percentile(latencies, 95))
		awaitIdleFor(b, internedFor, manager.Process)
		result[resident], result[peak] = memory(b, manager.Process)
		return result
	})
}

// createBudgets gives each app a budget that has no status yet.
func (r rig) createBudgets(b *testing.B) (remove func()) {
	b.Helper()
	budgets := r.Client.PolicyV1().PodDisruptionBudgets(namespace)
	inParallel(b, apps, func(ctx context.Context, i int) error {
		_, err := budgets.Create(ctx, shopApp(i).budget(), metav1.CreateOptions{})
		return err
	})
	return func() {
		harness.Must(b, budgets.DeleteCollection(b.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	}
}

// awaitBudgets waits until each budget has counted all its pods as healthy.
func (r rig) awaitBudgets(b *testing.B) {
	b.Helper()
	watcher := harness.Try(r.Client.PolicyV1().PodDisruptionBudgets(namespace).Watch(b.Context(), fromNow)).Must(b)
	defer watcher.Stop()
	right := sets.New[string]()
	awaitWatch(b, watcher, func(budget *policyv1.PodDisruptionBudget) bool {
		if s := budget.Status; s.CurrentHealthy == podsPerApp && s.ExpectedPods == podsPerApp && s.DisruptionsAllowed == 2 {
			right.Insert(budget.Name)
		}
		return right.Len() == apps
	})
}
