package benchmark

import (
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func stat(b *testing.B, process *cluster.Process) procfs.ProcStat {
	b.Helper()
	return harness.Try(harness.Try(procfs.NewProc(process.PID())).Must(b).Stat()).Must(b)
}

// cpuTime is user and system time together.
func cpuTime(b *testing.B, process *cluster.Process) time.Duration {
	b.Helper()
	return time.Duration(stat(b, process).CPUTime() * float64(time.Second))
}

func residentMiB(b *testing.B, process *cluster.Process) float64 {
	b.Helper()
	return float64(stat(b, process).ResidentMemory()) / (1 << 20)
}

// awaitIdle waits for a second in which the process uses under 2% of a core.
func awaitIdle(b *testing.B, process *cluster.Process) {
	b.Helper()
	last := cpuTime(b, process)
	for range time.Tick(time.Second) {
		now := cpuTime(b, process)
		if now-last < 20*time.Millisecond {
			return
		}
		last = now
	}
}
