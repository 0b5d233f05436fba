package chaos

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// footprint is what a daemon holds once the cluster has converged.
type footprint struct {
	Goroutines, HeapMiB float64
}

type sample struct {
	Leader, Standby footprint
}

func (w *world) sample() sample {
	leader := w.leader()
	s := sample{Leader: w.footprintOf(leader), Standby: w.footprintOf(w.other(leader))}
	w.logf("%+v", s)
	return s
}

func (w *world) footprintOf(r *replica) footprint {
	get := func(path string) string {
		_, body, err := r.Get(w.T.Context(), path)
		harness.Must(w.T, err)
		return body
	}
	// Twice, since the first collection only moves what pools hold.
	get("/debug/pprof/heap?gc=1")
	get("/debug/pprof/heap?gc=1")
	metrics := get("/metrics")
	value := func(name string) float64 {
		return harness.Try(strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (.*)$`).FindStringSubmatch(metrics)[1], 64)).Must(w.T)
	}
	return footprint{Goroutines: value("go_goroutines"), HeapMiB: float64(int(value("go_gc_heap_live_bytes")/(1<<20)*10)) / 10}
}

// wantFlat compares the last sample with the first.
func wantFlat(t *testing.T, samples []sample) {
	t.Helper()
	if len(samples) < 3 {
		t.Fatalf("%d samples show no trend", len(samples))
	}
	first, last := samples[0], samples[len(samples)-1]
	for role, ends := range map[string][2]footprint{"leader": {first.Leader, last.Leader}, "standby": {first.Standby, last.Standby}} {
		if ends[1].Goroutines > 1.05*ends[0].Goroutines || ends[1].HeapMiB > 1.2*ends[0].HeapMiB {
			t.Errorf("The %s has grown from %+v to %+v", role, ends[0], ends[1])
		}
	}
}
