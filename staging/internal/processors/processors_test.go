package processors

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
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

func TestAnIdleProcessRunsOnOneProcessorUntilTheEnd(t *testing.T) {
	t.Setenv("GOMAXPROCS", "")
	runtime.SetDefaultGOMAXPROCS()
	usual := runtime.GOMAXPROCS(0)
	runtime.GOMAXPROCS(usual + 1)

	ctx, stop := context.WithCancel(t.Context())
	var manager sync.WaitGroup
	manager.Go(func() { Manage(ctx) })
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true,
		func(context.Context) (bool, error) { return runtime.GOMAXPROCS(0) == 1, nil })
	stop()
	manager.Wait()
	if err != nil || runtime.GOMAXPROCS(0) != usual {
		t.Errorf("Waiting for one processor gave %v. Afterwards there are %d, not %d", err, runtime.GOMAXPROCS(0), usual)
	}
}
