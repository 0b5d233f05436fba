// Package memory sets the pace of Go's garbage collector, so that nobody has to tune it by hand.
package memory

import (
	"context"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"k8s.io/klog/v2"
)

// limitRatio leaves a fifth of the cgroup's limit to the program's code, which Go's own limit does not count.
const limitRatio = 0.8

// Manage runs until ctx ends. The variables GOMEMLIMIT and GOGC each overrule their half of it.
func Manage(ctx context.Context) {
	limit(ctx, memlimit.FromCgroup)
	if value := os.Getenv("GOGC"); value != "" {
		klog.FromContext(ctx).Info("Not pacing the collector, because a variable is set", "GOGC", value)
		return
	}
	pace(ctx)
}

// limit keeps Go's limit below the available memory, which can change while a pod runs.
func limit(ctx context.Context, available memlimit.Provider) {
	bytes, err := memlimit.Set(
		memlimit.WithProvider(available), memlimit.WithRatio(limitRatio), memlimit.WithRefreshInterval(ctx, time.Minute))
	if logger := klog.FromContext(ctx); err != nil {
		logger.Info("Could not set a limit for the heap", "err", err)
	} else if bytes < math.MaxInt64 {
		logger.Info("Keeping the heap below a limit", "MiB", bytes>>20)
	}
}

func pace(ctx context.Context) {
	percent := defaultPercent
	defer debug.SetGCPercent(defaultPercent)
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()

	// The start is the first burst.
	recent, afterStart := activity{inBurst: true}, sync.OnceFunc(func() {
		if err := unmapProgram(); err != nil {
			klog.FromContext(ctx).V(2).Info("Keeping the program's pages", "err", err)
		}
	})
	for collected := nextCollection(); ; {
		var now heap
		var burstEnded bool
		select {
		case <-ctx.Done():
			return
		case <-collected: // the live heap has a new size, of which the old percentage could be far too much
			now, collected = readHeap(), nextCollection()
		case <-ticker.C:
			now = readHeap()
			recent, burstEnded = recent.after(now)
		}
		if wanted := recent.percent(now); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
		if burstEnded {
			debug.FreeOSMemory()
			afterStart()
		}
	}
}

// nextCollection returns a channel that is closed after the collector's next cycle.
func nextCollection() <-chan struct{} {
	done := make(chan struct{})
	runtime.AddCleanup(new(*byte), func(done chan struct{}) { close(done) }, done)
	return done
}

func readHeap() heap {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return heap{live: samples[0].Value.Uint64(), allocated: samples[1].Value.Uint64()}
}
