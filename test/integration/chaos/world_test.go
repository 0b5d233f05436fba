package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/fakeaws"
	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

var flags = []string{
	"--allocate-node-cidrs", "--cluster-cidr=10.128.0.0/9", "--node-cidr-mask-size=16",
	"--controllers=*,builtin,selinux-warning-controller", "--use-service-account-credentials",
	"--leader-elect-lease-duration=6s", "--leader-elect-renew-deadline=4s", "--leader-elect-retry-period=1s",
	"--node-monitor-period=1s", "--node-monitor-grace-period=20s", "--node-eviction-rate=1",
	fmt.Sprint("--terminated-pod-gc-threshold=", finishedPodsKept),
}

// world is the cluster, its two daemons, and the models of all that is around them.
type world struct {
	harness.Space
	began    time.Time
	midoNet  *fakemidonet.Server
	machines *machines
	oracle   *oracle
	replicas [2]*replica
	// stopBystanders ends the simulated scheduler and kubelets.
	stopBystanders func()
	// serial makes names unique.
	serial    int
	burstSize int
}

// replica is one place for a daemon.
type replica struct {
	*cluster.Reeve
	link *cluster.Link
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{Space: env.NewSpace(t), began: time.Now(), midoNet: fakemidonet.Start(), stopBystanders: func() {}, burstSize: 1}
	t.Cleanup(w.midoNet.Close)
	harness.InstallCRDs(t, w.Cluster, harness.Try(w.ReeveCRDs()).Must(t), objects.GameServer.CRD())
	w.machines = startMachines(t, w.midoNet)
	w.oracle = startOracle(t, w.Name, w.machines)
	w.restartBystanders()
	w.createWorkloads()
	for i := range w.replicas {
		w.replicas[i] = &replica{link: harness.Try(w.StartLink(t.Context())).Must(t)}
		w.startDaemon(w.replicas[i])
	}
	t.Cleanup(func() {
		for _, r := range w.replicas {
			if r.Kill(); t.Failed() {
				t.Logf("The end of a daemon's log:\n%s", r.Tail(80))
			}
			w.wantNoCrash(r)
		}
		t.Logf("The oracle has judged %+v", w.oracle.tally())
	})
	return w
}

func (w *world) startDaemon(r *replica) {
	r.Reeve = harness.Try(w.StartReeveWith(w.T.Context(), fakeaws.Variables(w.machines.cloud.URL()), w.Program, r.link.URL(),
		append(slices.Clone(flags), "--midonet-api-url="+w.midoNet.URL)...)).Must(w.T)
}

func (w *world) wantNoCrash(r *replica) {
	log := r.Log()
	for _, sign := range []string{"DATA RACE", "panic", "hung for"} {
		if at := strings.Index(log, sign); at >= 0 {
			w.T.Errorf("A daemon has logged:\n%.4000s", log[at:])
		}
	}
}

// restartBystanders spares them client-go's back-off after an outage, which would count against Reeve.
func (w *world) restartBystanders() {
	w.stopBystanders()
	ctx, cancel := context.WithCancel(w.T.Context())
	w.stopBystanders = cancel
	harness.Must(w.T, w.SimulateNodes(ctx))
}

func (w *world) logf(format string, args ...any) {
	w.T.Helper()
	w.T.Logf("%4.0fs: %s", time.Since(w.began).Seconds(), fmt.Sprintf(format, args...))
}

// await ends the test if check does not pass within the limit, if a daemon has exited, or if the oracle has objected.
func (w *world) await(what string, check func(context.Context) error) {
	w.T.Helper()
	err := cluster.Await(w.T.Context(), convergenceLimit, check)
	for _, r := range w.replicas {
		select {
		case <-r.Exited():
			w.T.Fatalf("A daemon has exited with status %d", r.ExitCode())
		default:
		}
	}
	if err != nil {
		w.T.Fatalf("Waiting until %s: %v", what, err)
	} else if w.T.Failed() {
		w.T.FailNow()
	}
}

func (w *world) leader() (leader *replica) {
	w.T.Helper()
	w.await("a replica leads", func(ctx context.Context) error {
		var errs []error
		for _, leader = range w.replicas {
			err := leader.CheckState(ctx, "disruption-controller", "running", "")
			if errs = append(errs, err); err == nil {
				return nil
			}
		}
		return errors.Join(errs...)
	})
	return leader
}

func (w *world) other(r *replica) *replica {
	return w.replicas[1-slices.Index(w.replicas[:], r)]
}

// kubectl keeps trying, since the control plane may just have come back.
func (w *world) kubectl(stdin string, args ...string) {
	w.T.Helper()
	harness.Eventually(w.T, func(ctx context.Context) error {
		_, err := w.Kubectl(ctx, stdin, args...)
		return err
	})
}
