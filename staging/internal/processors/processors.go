// Package processors runs goroutines on one thread for as long as that is enough. With more, each goroutine that
// becomes ready wakes another thread, which spins and sleeps again. Under a light load that costs more than the work.
package processors

import (
	"context"
	"os"
	"runtime"
	"syscall"
	"time"

	"k8s.io/klog/v2"
)

const (
	// All processors are used after a second that took busyCores, and one after calmSeconds that each took less than
	// calmCores.
	busyCores, calmCores = 0.7, 0.5
	calmSeconds          = 3
)

// Manage sets GOMAXPROCS until ctx ends, unless the variable of that name does.
func Manage(ctx context.Context) { manage(ctx, cpuTime) }

func manage(ctx context.Context, cpuTime func() time.Duration) {
	if value := os.Getenv("GOMAXPROCS"); value != "" {
		klog.FromContext(ctx).Info("Not adapting the processors to the load, because a variable is set",
			"GOMAXPROCS", value, "processors", runtime.GOMAXPROCS(0))
		return
	}
	defer runtime.SetDefaultGOMAXPROCS()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var recent load
	for since, spent := time.Now(), cpuTime(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now, total := time.Now(), cpuTime()
		next := recent.after(float64(total-spent) / float64(now.Sub(since)))
		if next.light() && !recent.light() {
			runtime.GOMAXPROCS(1)
		} else if recent.light() && !next.light() {
			runtime.SetDefaultGOMAXPROCS()
		}
		recent, since, spent = next, now, total
	}
}

// load counts the calm seconds in a row, up to calmSeconds.
type load struct{ calm int }

func (l load) light() bool { return l.calm == calmSeconds }

// after takes into account one more second, in which so many cores were used.
func (l load) after(cores float64) load {
	if cores < calmCores || l.light() && cores < busyCores {
		return load{calm: min(l.calm+1, calmSeconds)}
	}
	return load{}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // only bad arguments fail
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
