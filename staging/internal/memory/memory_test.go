package memory

import (
	"context"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"k8s.io/apimachinery/pkg/util/wait"
)

const mebibyte = 1 << 20

func TestActivity(t *testing.T) {
	quiet := func(seconds int) []uint64 { return make([]uint64, seconds) }
	for name, test := range map[string]struct {
		// live and each second's allocation are in MiB.
		live              uint64
		seconds           []uint64
		percent, releases int
	}{
		"at rest":                    {live: 8, seconds: []uint64{1, 1, 1}, percent: 50},
		"a burst on a small heap":    {live: 8, seconds: []uint64{0, 4, 4}, percent: 300},
		"a burst on a tiny heap":     {live: 1, seconds: []uint64{8}, percent: 600},
		"a burst on a large heap":    {live: 160, seconds: []uint64{80}, percent: 100},
		"a burst on a huge heap":     {live: 400, seconds: []uint64{200}, percent: 64},
		"a large cluster's trickle":  {live: 160, seconds: slices.Repeat([]uint64{9}, 30), percent: 50},
		"waves of heartbeats":        {live: 80, seconds: slices.Repeat(append([]uint64{15}, quiet(14)...), 4), percent: 50},
		"a lull in a burst":          {live: 8, seconds: slices.Concat([]uint64{8}, quiet(7), []uint64{5}), percent: 300},
		"memory is given back, once": {live: 8, seconds: append([]uint64{8}, quiet(30)...), percent: 50, releases: 1},
	} {
		var recent activity
		now, releases := heap{live: test.live * mebibyte}, 0
		for _, allocated := range test.seconds {
			now.allocated += allocated * mebibyte
			var ended bool
			if recent, ended = recent.after(now); ended {
				releases++
			}
		}
		if percent := recent.percent(now); percent != test.percent || releases != test.releases {
			t.Errorf("%s: GOGC is %d after %d releases, not %d after %d", name, percent, releases, test.percent, test.releases)
		}
	}
}

func TestLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	for name, test := range map[string]struct {
		cgroup   memlimit.Provider
		variable string
		want     int64
	}{
		"a limit":    {cgroup: memlimit.Limit(1000 * mebibyte), want: 800 * mebibyte},
		"none":       {cgroup: func() (uint64, error) { return 0, memlimit.ErrNoLimit }, want: math.MaxInt64},
		"no cgroup":  {cgroup: func() (uint64, error) { return 0, memlimit.ErrNoCgroup }, want: math.MaxInt64},
		"GOMEMLIMIT": {cgroup: memlimit.Limit(1000 * mebibyte), variable: "off", want: math.MaxInt64},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GOMEMLIMIT", test.variable)
			debug.SetMemoryLimit(math.MaxInt64)
			limit(t.Context(), test.cgroup)
			if have := debug.SetMemoryLimit(-1); have != test.want {
				t.Errorf("Go's limit is %d, not %d", have, test.want)
			}
		})
	}
}

func TestLimitFollowsTheCgroup(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	t.Setenv("GOMEMLIMIT", "")
	synctest.Test(t, func(t *testing.T) {
		var available atomic.Uint64
		available.Store(1000 * mebibyte)
		limit(t.Context(), func() (uint64, error) { return available.Load(), nil })
		available.Store(2000 * mebibyte)
		<-time.After(time.Minute)
		synctest.Wait()
		if have := debug.SetMemoryLimit(-1); have != 1600*mebibyte {
			t.Errorf("A minute after the cgroup has grown, Go's limit is %d", have)
		}
	})
}

var garbage []byte

func TestMemoryIsGivenBackAfterABurst(t *testing.T) {
	const burst = 128 * mebibyte
	ctx, stop := context.WithCancel(t.Context())
	var pacer sync.WaitGroup
	defer pacer.Wait()
	defer stop()
	pacer.Go(func() { pace(ctx) })

	held := func() uint64 {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		metrics.Read(samples)
		return samples[0].Value.Uint64() - samples[1].Value.Uint64()
	}
	garbage = make([]byte, burst)
	runtime.GC() // so that the next is far off: Go by itself would run it in two minutes
	garbage = nil
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true,
		func(context.Context) (bool, error) { return held() < burst/2, nil })
	if err != nil {
		t.Errorf("It still holds %d MiB", held()/mebibyte)
	}
}

func TestThePercentageFollowsTheLiveHeap(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	var pacer sync.WaitGroup
	defer pacer.Wait()
	defer stop()
	pacer.Go(func() { pace(ctx) })

	awaitPercent := func(wanted func(uint64) bool) {
		t.Helper()
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			garbage = make([]byte, 4*mebibyte)
			metrics.Read(sample)
			return wanted(sample[0].Value.Uint64()), nil
		})
		if err != nil {
			t.Fatalf("GOGC stays at %d", sample[0].Value.Uint64())
		}
	}
	awaitPercent(func(percent uint64) bool { return percent > defaultPercent })
	live := make([]byte, 2*burstHeadroom)
	awaitPercent(func(percent uint64) bool { return percent == defaultPercent })
	runtime.KeepAlive(live)
}
