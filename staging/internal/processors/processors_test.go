package processors

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestLoad(t *testing.T) {
	for name, test := range map[string]struct {
		cores []float64
		light bool
	}{
		"the start":               {},
		"a lull in a burst":       {cores: []float64{2, 0, 0, 2, 0, 0}},
		"at rest":                 {cores: []float64{2, 0.1, 0.1, 0.1}, light: true},
		"one busy second":         {cores: []float64{0, 0, 0, 0, 0.8}},
		"a load that has risen":   {cores: []float64{0, 0, 0, 0.6, 0.6}, light: true},
		"a load that has dropped": {cores: []float64{2, 0.6, 0.6, 0.6, 0.6}},
	} {
		var recent load
		for _, cores := range test.cores {
			recent = recent.after(cores)
		}
		if recent.light() != test.light {
			t.Errorf("%s: light is %t", name, recent.light())
		}
	}
}

func TestTheProcessorsFollowTheLoad(t *testing.T) {
	runtime.SetDefaultGOMAXPROCS()
	usual := runtime.GOMAXPROCS(0)
	for variable, light := range map[string]int{"": 1, "8": usual} {
		t.Setenv("GOMAXPROCS", variable)
		synctest.Test(t, func(t *testing.T) {
			var spent atomic.Int64
			ctx, stop := context.WithCancel(t.Context())
			go manage(ctx, func() time.Duration { return time.Duration(spent.Load()) })
			want := func(when string, after time.Duration, processors int) {
				t.Helper()
				<-time.After(after)
				if synctest.Wait(); runtime.GOMAXPROCS(0) != processors {
					t.Errorf("With GOMAXPROCS=%s there are %d %s, not %d", variable, runtime.GOMAXPROCS(0), when, processors)
				}
			}
			want("at rest", calmSeconds*time.Second, light)
			spent.Add(int64(time.Second))
			want("after a busy second", time.Second, usual)
			want("at rest again", calmSeconds*time.Second, light)
			stop()
			want("at the end", 0, usual)
		})
	}
}

func TestTheCPUTimeRises(t *testing.T) {
	for before, deadline := cpuTime(), time.Now().Add(time.Minute); cpuTime() == before; {
		if time.Now().After(deadline) {
			t.Fatalf("It stays at %s", before)
		}
	}
}
