// Package chaos plays seeded faults against two real daemons while every
// controller is busy. An oracle judges each change as etcd stores it.
package chaos

import (
	"context"
	"errors"
	"fmt"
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

// idle are the controllers that run, and that the load gives nothing to do.
var idle = []string{
	"validatingadmissionpolicy-status-controller", "endpointslice-mirroring-controller",
	"certificatesigningrequest-approving-controller", "certificatesigningrequest-cleaner-controller",
	"legacy-serviceaccount-token-cleaner-controller", "bootstrap-signer-controller", "token-cleaner-controller",
}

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

// play deals every fault once, up to three at a time, under load. Then it lets the cluster converge.
func (w *world) play(random *rand.Rand, toDaemons []fault) {
	ctx, stop := context.WithCancel(w.T.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	loadRandom := rand.New(rand.NewPCG(random.Uint64(), 0))
	load.Go(func() { w.keepBusy(ctx, loadRandom) })
	load.Go(func() { w.keepEvicting(ctx) })

	// Faults of one lane would get in each other's way.
	rounds := make([][]fault, len(controlPlaneFaults))
	for _, lane := range [][]fault{toDaemons, networkFaults, controlPlaneFaults} {
		for i, round := range random.Perm(len(rounds))[:len(lane)] {
			rounds[round] = append(rounds[round], lane[i])
		}
	}
	for _, faults := range rounds {
		w.awaitWork()
		var (
			names []string
			mends []func()
		)
		leader, lasts := w.leader(), harness.Pick(random, 2*time.Second, 5*time.Second, 9*time.Second)
		w.beginBurst()
		for _, f := range faults {
			names, mends, lasts = append(names, f.name), append(mends, f.strike(w, leader, random)), max(lasts, f.atLeast)
		}
		w.logf("%s", strings.Join(names, ", and "))
		<-time.After(lasts) // the length of a fault, not a wait for anything
		for _, mend := range slices.Backward(mends) {
			mend()
		}
	}
	mended := time.Now()
	stop()
	load.Wait()
	w.converge(mended)
}

// beginBurst resizes a set, and returns once the leader is in the middle of that.
func (w *world) beginBurst() {
	w.burstSize = 1 + largestBurst - w.burstSize
	before := w.oracle.tally()
	w.Patch("ReplicaSet/"+burst, fmt.Sprint("spec: {replicas: ", w.burstSize, "}"))
	w.await("the burst begins", func(context.Context) error {
		if now := w.oracle.tally(); now.Creations+now.Deletions == before.Creations+before.Deletions {
			return errors.New("no pod has come or gone")
		}
		return nil
	})
}

// awaitWork keeps the faults from following so closely that nothing is done between them.
func (w *world) awaitWork() {
	before := w.oracle.tally()
	w.await("work goes on", func(context.Context) error { return w.oracle.tally().exceeds(before) })
}

func (w *world) wantEveryControllerBusy() {
	requests := harness.Try(w.RequestsSince(0)).Must(w.T)
	controllers := harness.Try(w.leader().Controllers(w.T.Context())).Must(w.T)
	writesOnlyEvents := func(c cluster.ControllerStatus) bool { return c.Name == "selinux-warning-controller" }
	for _, controller := range slices.DeleteFunc(controllers, writesOnlyEvents) {
		if !slices.Contains(slices.Concat(cluster.Gated, cluster.Keyed, idle), controller.Name) && !slices.ContainsFunc(requests, func(r cluster.Request) bool {
			return strings.HasSuffix(r.UserAgent, " "+controller.Name) && r.IsWrite() && r.Resource != "events" && r.Code < 300
		}) {
			w.T.Errorf("%s has had nothing to write", controller.Name)
		}
	}
}
