package daemon

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// Polls are so far apart here that only the watch on the Lease can pass the test.
func TestStandbyIsWarmAndTakesOverAtOnce(t *testing.T) {
	slowLease := []string{"--leader-elect-lease-duration=30m", "--leader-elect-renew-deadline=20m", "--leader-elect-retry-period=10m"}
	first := env.Start(t, slowLease...)
	probe := newProbe(t).await()
	second := env.Start(t, slowLease...)
	second.AwaitState(t, controller, "standby", "")
	awaitCode(t, second, "/readyz", http.StatusOK)
	probe.flip().await()
	if metrics := awaitCode(t, second, "/metrics", http.StatusOK); strings.Contains(metrics, `workqueue_adds_total{name="disruption"}`) {
		t.Error("The standby has a queue")
	}

	mark := env.Mark(t)
	first.Stop(t)
	second.AwaitState(t, controller, "running", "")
	probe.flip().await()
	for _, request := range harness.Try(env.RequestsSince(mark)).Must(t) {
		if request.Open && request.Resource == "pods" {
			t.Errorf("The new leader had to fill its cache: %s", request)
		}
	}
}

func TestFrozenLeaderWritesNothingOnWaking(t *testing.T) {
	frozen := env.Start(t, quickLease...)
	probe := newProbe(t).await()
	// This successor runs no controller, so any write is the frozen leader's.
	successor := env.Start(t, append([]string{"--controllers="}, quickLease...)...)
	awaitLog(t, successor.Process, "Attempting to acquire")

	harness.Must(t, frozen.Signal(syscall.SIGSTOP))
	awaitLog(t, successor.Process, "Successfully acquired")
	mark := env.Mark(t)
	probe.flip()
	harness.Must(t, frozen.Signal(syscall.SIGCONT))
	frozen.AwaitState(t, controller, "standby", "")
	if writes := env.WritesSince(t, mark, ""); len(writes) > 0 {
		t.Errorf("It wrote: %v", writes)
	}

	successor.Stop(t)
	probe.await()
}

func TestReplicaWithOtherControllersWarns(t *testing.T) {
	env.Start(t).AwaitState(t, controller, "running", "")
	same, other := env.Start(t), env.Start(t, "--controllers=*,-builtin")
	other.AwaitState(t, controller, "disabled", "")
	same.AwaitState(t, controller, "standby", "")
	const advice = "--leader-elect-resource-name"
	awaitLog(t, other.Process, advice)
	env.LetLeaderRun(t)
	if a, b := strings.Count(same.Log(), advice), strings.Count(other.Log(), advice); a != 0 || b != 1 {
		t.Errorf("The like replica warned %d times and the unlike one %d times", a, b)
	}
}

func TestAReplicaThatCannotUseItsLeaseSaysSo(t *testing.T) {
	daemon := env.Start(t, "--leader-elect-resource-name=not-in-the-roles")
	daemon.MayBeRefused = true
	daemon.AwaitState(t, controller, "failing", "cannot use Lease kube-system/not-in-the-roles")
	awaitCode(t, daemon, "/readyz", http.StatusInternalServerError)
}
