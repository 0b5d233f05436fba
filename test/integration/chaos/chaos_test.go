// Package chaos plays seeded faults against two real daemons while every
// controller is busy. An oracle judges each change as etcd stores it.
package chaos

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// convergenceLimit is the promise: this long after the last fault, all is right.
const convergenceLimit = 90 * time.Second

var env harness.Env

func TestMain(m *testing.M) { harness.Main(m, &env, cluster.BuiltinServiceAccounts) }

// TestChaos plays each fault once. With $SOAK_MINUTES it goes on for that long,
// and shows that neither daemon grows.
func TestChaos(t *testing.T) {
	seed, soak := harness.Setting(t, "SEED", 1), time.Duration(harness.Setting(t, "SOAK_MINUTES", 0))*time.Minute
	t.Logf("Replay with SEED=%d", seed)
	random, w := rand.New(rand.NewPCG(seed, 0)), newWorld(t)

	for {
		w.play(random, slices.Concat(endings, processFaults))
		if time.Since(w.began) >= soak/3 {
			break
		}
	}
	w.wantEveryControllerBusy()
	if soak == 0 {
		return
	}

	// A process that is started afresh would hide a leak, so these two stay to the end.
	var samples []sample
	for time.Since(w.began) < soak {
		w.play(random, processFaults)
		samples = append(samples, w.sample())
	}
	wantFlat(t, samples)
}

// play deals every fault once, two at a time, under load. Then it lets the cluster converge.
func (w *world) play(random *rand.Rand, toDaemons []fault) {
	ctx, stop := context.WithCancel(w.T.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	loadRandom := rand.New(rand.NewPCG(random.Uint64(), 0))
	load.Go(func() { w.keepBusy(ctx, loadRandom) })
	load.Go(func() { w.keepEvicting(ctx) })
	w.awaitWork()

	lanes := [][]fault{slices.Concat(toDaemons, networkFaults), slices.Clone(controlPlaneFaults)}
	for _, lane := range lanes {
		random.Shuffle(len(lane), func(i, j int) { lane[i], lane[j] = lane[j], lane[i] })
	}
	for round := range max(len(lanes[0]), len(lanes[1])) {
		var (
			names []string
			mends []func()
		)
		leader := w.leader()
		for _, lane := range lanes {
			if round < len(lane) {
				names, mends = append(names, lane[round].name), append(mends, lane[round].strike(w, leader, random))
			}
		}
		w.logf("%s", strings.Join(names, ", and "))
		// Either side of the Lease's duration. This is the length of a fault, not a wait for anything.
		<-time.After(harness.Pick(random, 2*time.Second, 5*time.Second, 9*time.Second))
		for _, mend := range slices.Backward(mends) {
			mend()
		}
		w.awaitWork()
	}
	stop()
	load.Wait()
	w.converge()
}

// awaitWork keeps the faults from following so closely that nothing is done between them.
func (w *world) awaitWork() {
	before := w.oracle.tally()
	w.await("work goes on", func(context.Context) error { return w.oracle.tally().exceeds(before) })
}

func (w *world) wantEveryControllerBusy() {
	requests := harness.Try(w.RequestsSince(0)).Must(w.T)
	for _, controller := range harness.Try(w.leader().Controllers(w.T.Context())).Must(w.T) {
		if !slices.ContainsFunc(requests, func(r cluster.Request) bool {
			return strings.HasSuffix(r.UserAgent, " "+controller.Name) && r.IsWrite() && r.Resource != "events" && r.Code < 300
		}) {
			w.T.Errorf("%s has had nothing to write", controller.Name)
		}
	}
}
