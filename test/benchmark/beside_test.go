package benchmark

import (
	"testing"
	"time"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
)

// benchmarkBeside measures a whole control-plane machine: stock with all its
// default controllers, against Reeve plus the stock manager that runs the rest.
func (r rig) benchmarkBeside(b *testing.B) {
	var (
		leaderMemory  = figure{"leader: resident memory", "MiB", 0}
		leaderCPU     = figure{"leader: CPU for each change of readiness", "ms", 0}
		standbyMemory = figure{"standby: resident memory", "MiB", 0}
		standbyCPU    = figure{"standby: CPU for each change of readiness", "ms", 0}
	)
	compare(b, []figure{leaderMemory, leaderCPU, standbyMemory, standbyCPU}, func(who contender) run {
		defer r.dropLeases(b)
		leaders, stopLeaders := r.startMachine(b, who, false)
		defer stopLeaders()
		standbys, stopStandbys := r.startMachine(b, who, true)
		defer stopStandbys()

		result, before := run{}, cpuTime(b, standbys...)
		var latencies []time.Duration
		result[leaderCPU], latencies = costOfChanges(b, sliceFlips, func(i int) []time.Duration { return r.flipSlice(b, i) }, leaders...)
		result[standbyCPU] = milliseconds(cpuTime(b, standbys...)-before) / float64(len(latencies))
		result[leaderMemory], _ = memory(b, leaders...)
		result[standbyMemory], _ = memory(b, standbys...)
		return result
	})
}

// startMachine starts stock, with Reeve beside it if that is the contender, and waits until they are at rest.
func (r rig) startMachine(b *testing.B, who contender, standby bool) (processes []*cluster.Process, stop func()) {
	b.Helper()
	controllers := map[contender]string{stock: "--controllers=*"}
	if who == reeve {
		controllers = map[contender]string{stock: "--controllers=" + r.StockForTheRest(b), reeve: "--controllers=builtin"}
	}
	for program, flag := range controllers {
		manager := r.start(b, program, append(nodeFlags, flag)...)
		if standby {
			r.awaitStandby(b, program, manager)
		}
		processes = append(processes, manager.Process)
	}
	if !standby {
		r.awaitGarbageCollector(b)
	}
	r.flipSlice(b, 0)
	awaitIdle(b, processes...)
	return processes, func() {
		for _, process := range processes {
			process.Kill()
		}
	}
}
