package benchmark

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	apps, nodes = 1000, 300
	namespace   = metav1.NamespaceDefault
)

// shopApp is one of the apps of BenchmarkStock.
func shopApp(i int) app {
	return app{namespace: namespace, name: appName(i), number: i, firstNode: i * podsPerApp % nodes}
}

// BenchmarkStock shares one cluster of 10,000 pods in one namespace.
func BenchmarkStock(b *testing.B) {
	r := newRig(b)
	put := serverStore(r.Client)
	inParallel(b, apps, func(ctx context.Context, i int) error { return shopApp(i).create(ctx, put) })

	b.Run("Budgets", r.benchmarkBudgets)
	b.Run("Quota", r.benchmarkQuota)
	b.Run("Handover", r.benchmarkHandover)
	b.Run("Builtin", func(b *testing.B) {
		r.startNodes(b)
		b.Run("Takeover", r.benchmarkTakeover)
		b.Run("Rollout", r.benchmarkRollout)
		b.Run("Beside", r.benchmarkBeside)
	})
}

// BenchmarkSmallPods has the budgets of BenchmarkStock over pods of which little can be left out.
func BenchmarkSmallPods(b *testing.B) {
	resident := figure{"resident memory, settled", "MiB", 1.0 / 3}
	r := newRig(b)
	put := serverStore(r.Client)
	inParallel(b, apps, func(ctx context.Context, i int) error {
		a := shopApp(i)
		a.small = true
		return a.create(ctx, put)
	})
	compare(b, []figure{resident, anonymous}, func(who contender) run {
		defer r.createBudgets(b)()
		manager := r.start(b, who, onlyBudgets, "--leader-elect=false")
		defer manager.Kill()
		r.awaitBudgets(b)
		awaitIdleFor(b, internedFor, manager.Process)
		result := run{anonymous: anonymousMemory(b, manager.Process)}
		result[resident], _ = memory(b, manager.Process)
		return result
	})
}
