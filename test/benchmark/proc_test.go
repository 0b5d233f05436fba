package benchmark

import (
	"os"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// cpuTime adds up the scheduler's count for each thread, which is finer than
// the process's ticks. Go does not end its threads.
func cpuTime(tb testing.TB, processes ...*cluster.Process) (total time.Duration) {
	tb.Helper()
	for _, process := range processes {
		for _, thread := range harness.Try(procfs.AllThreads(process.PID())).Must(tb) {
			total += time.Duration(harness.Try(thread.Schedstat()).Must(tb).RunningNanoseconds)
		}
	}
	return total
}

// meter returns a function that tells how much CPU the processes have used since.
func meter(tb testing.TB, processes ...*cluster.Process) func() time.Duration {
	tb.Helper()
	before := cpuTime(tb, processes...)
	return func() time.Duration { return cpuTime(tb, processes...) - before }
}

// memory returns the resident MiB now, and the most that there have been.
func memory(b *testing.B, processes ...*cluster.Process) (resident, peak float64) {
	b.Helper()
	for _, process := range processes {
		status := harness.Try(harness.Try(procfs.NewProc(process.PID())).Must(b).NewStatus()).Must(b)
		resident, peak = resident+float64(status.VmRSS)/(1<<20), peak+float64(status.VmHWM)/(1<<20)
	}
	return resident, peak
}

// anonymousMemory leaves out the pages of files, which a process can unmap and the kernel can take at any time.
func anonymousMemory(b *testing.B, process *cluster.Process) float64 {
	b.Helper()
	return float64(harness.Try(harness.Try(procfs.NewProc(process.PID())).Must(b).NewStatus()).Must(b).RssAnon) / (1 << 20)
}

// awaitIdle waits for a second in which the processes use under 3% of a core.
func awaitIdle(tb testing.TB, processes ...*cluster.Process) {
	tb.Helper()
	awaitIdleFor(tb, 1, processes...)
}

// awaitIdleFor waits for so many such seconds in a row.
func awaitIdleFor(tb testing.TB, seconds int, processes ...*cluster.Process) {
	tb.Helper()
	awaitBelow(tb, 30*time.Millisecond, seconds, processes)
}

// awaitCalm is for a cluster whose autoscalers and heartbeats never let a manager go idle.
func awaitCalm(tb testing.TB, processes ...*cluster.Process) {
	tb.Helper()
	awaitBelow(tb, 200*time.Millisecond, 5, processes)
}

func awaitBelow(tb testing.TB, perSecond time.Duration, seconds int, processes []*cluster.Process) {
	tb.Helper()
	last, quiet := cpuTime(tb, processes...), 0
	for range time.Tick(time.Second) {
		now := cpuTime(tb, processes...)
		if quiet++; now-last >= perSecond {
			quiet = 0
		} else if quiet == seconds {
			return
		}
		last = now
	}
}

// evict drops a program from the page cache, as a reboot would. Otherwise the
// way in which its file was written changes its resident size by over 10 MiB.
func evict(tb testing.TB, program string) {
	tb.Helper()
	file := harness.Try(os.Open(program)).Must(tb)
	defer file.Close()
	harness.Must(tb, file.Sync())
	harness.Must(tb, unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
}
