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

// wantFlat compares the least of the later samples with the least of the earlier
// ones. Work under way adds to any one sample, and a leak raises that floor.
func wantFlat(t *testing.T, samples []sample) {
	t.Helper()
	if len(samples) < 4 {
		t.Fatalf("%d samples show no trend", len(samples))
	}
	for role, of := range map[string]func(sample) footprint{
		"leader":  func(s sample) footprint { return s.Leader },
		"standby": func(s sample) footprint { return s.Standby },
	} {
		early, late := floor(samples[:len(samples)/2], of), floor(samples[len(samples)/2:], of)
		if late.Goroutines > 1.05*early.Goroutines || late.HeapMiB > 1.2*early.HeapMiB {
			t.Errorf("The %s has grown from %+v to %+v", role, early, late)
		}
	}
}

func floor(samples []sample, of func(sample) footprint) footprint {
	least := of(samples[0])
	for _, s := range samples {
		least = footprint{Goroutines: min(least.Goroutines, of(s).Goroutines), HeapMiB: min(least.HeapMiB, of(s).HeapMiB)}
	}
	return least
}
