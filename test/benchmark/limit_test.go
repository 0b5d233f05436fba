package benchmark

import (
	"testing"
	"time"
)

// benchmarkMemoryLimit shows what a soft limit below the daemon's usual size saves and costs.
func (r rig) benchmarkMemoryLimit(b *testing.B) {
	var (
		peak     = figure{"resident memory, peak", "MiB", 0}
		startCPU = figure{"CPU to start", "s", 0}
		cpu      = figure{"CPU for each change of readiness", "ms", 0}
	)
	measure := func(setting string) series {
		r.variables = []string{setting}
		return repeat(setting, func() run {
			daemon := r.start(b, reeve, append(nodeFlags, sharedControllers, "--leader-elect=false")...)
			defer daemon.Kill()
			r.flipSlice(b, 0)
			awaitIdle(b, daemon.Process)
			result := run{startCPU: cpuTime(b, daemon.Process).Seconds()}
			result[cpu], _ = costOfChanges(b, sliceFlips, func(i int) []time.Duration { return r.flipSlice(b, i) }, daemon.Process)
			_, result[peak] = memory(b, daemon.Process)
			return result
		})
	}
	report(b, []figure{peak, startCPU, cpu}, measure("GOMEMLIMIT=off"), measure("GOMEMLIMIT=110MiB"))
}
