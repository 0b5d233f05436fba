package harness

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/staging/status"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
)

// Daemon is a daemon that belongs to one test.
type Daemon struct {
	*cluster.Reeve
	// MayBeRefused lets a test take rights away. Otherwise a request that the
	// shipped roles forbid fails the test.
	MayBeRefused bool
	// MayBeDenied allows only for the refusals whose message matches.
	MayBeDenied *regexp.Regexp
}

// Start starts the daemon, and stops it when the test ends. It does not wait.
func (e *Env) Start(tb testing.TB, flags ...string) *Daemon {
	tb.Helper()
	return e.StartAt(tb, e.URL(), flags...)
}

// StartAt is Start with another address for the API server.
func (e *Env) StartAt(tb testing.TB, server string, flags ...string) *Daemon {
	tb.Helper()
	return e.start(tb, nil, server, flags)
}

// StartWith is Start with environment variables, as NAME=value.
func (e *Env) StartWith(tb testing.TB, variables []string, flags ...string) *Daemon {
	tb.Helper()
	return e.start(tb, variables, e.URL(), flags)
}

func (e *Env) start(tb testing.TB, variables []string, server string, flags []string) *Daemon {
	tb.Helper()
	mark := e.Mark(tb)
	return e.supervise(tb, Try(e.StartReeveWith(tb.Context(), variables, e.Program, server, flags...)).Must(tb), cluster.ReeveUser, mark)
}

// StartInPlace is Start in stock's place, with kubeadm's command line and more.
func (e *Env) StartInPlace(tb testing.TB, flags ...string) *Daemon {
	tb.Helper()
	mark, program := e.Mark(tb), Try(e.InPlace(e.Program)).Must(tb)
	return e.supervise(tb, Try(e.StartManager(tb.Context(), nil, program, flags...)).Must(tb), cluster.InPlaceAgent, mark)
}

// StartStockManager starts the real kube-controller-manager with that command line.
func (e *Env) StartStockManager(tb testing.TB, flags ...string) *cluster.Reeve {
	tb.Helper()
	stock := Try(e.StartManager(tb.Context(), nil, e.Stock(), flags...)).Must(tb)
	tb.Cleanup(func() {
		if stock.Kill(); tb.Failed() {
			tb.Logf("The end of stock's log:\n%s", stock.Tail(20))
		}
	})
	return stock
}

// supervise stops a daemon when the test ends, and judges the requests that it has made with a user agent since mark.
func (e *Env) supervise(tb testing.TB, reeve *cluster.Reeve, agent string, mark cluster.AuditMark) *Daemon {
	tb.Helper()
	d := &Daemon{Reeve: reeve}
	tb.Cleanup(func() {
		defer func() {
			// Deferred, since a race also spoils the exit status, which ends the test.
			if log := d.Log(); strings.Contains(log, "DATA RACE") {
				tb.Errorf("The daemon has a data race:\n%s", log)
			} else if tb.Failed() {
				tb.Logf("The end of the daemon's log:\n%s", d.Tail(60))
			}
		}()
		select {
		case <-d.Exited():
		default:
			d.Stop(tb)
		}
		e.forgetReleasedLease(tb)
		for _, request := range Try(e.RequestsOf(agent, mark)).Must(tb) {
			excused := request.TooLate || d.MayBeRefused || d.MayBeDenied != nil && d.MayBeDenied.MatchString(request.Message)
			if request.Code == http.StatusForbidden && !excused {
				// Not Fatalf, after which a test with parallel subtests fails without being named.
				tb.Errorf("The API server refused %s: %s", request, request.Message)
				break
			}
		}
	})
	return d
}

// forgetReleasedLease keeps the next test's daemon from yielding to a replica like this test's.
func (e *Env) forgetReleasedLease(tb testing.TB) {
	tb.Helper()
	ctx, leases := context.WithoutCancel(tb.Context()), e.Client.CoordinationV1().Leases(metav1.NamespaceSystem)
	if lease, err := leases.Get(ctx, cluster.ReeveUser, metav1.GetOptions{}); err == nil && *lease.Spec.HolderIdentity == "" {
		// It fails if a standby has taken the Lease since.
		_ = leases.Delete(ctx, lease.Name, *metav1.NewRVDeletionPrecondition(lease.ResourceVersion))
	}
}

// Stop sends SIGTERM, and expects a clean exit.
func (d *Daemon) Stop(tb testing.TB) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(tb.Context()), Timeout)
	defer cancel()
	defer d.Kill()
	Must(tb, d.Signal(syscall.SIGTERM))
	Must(tb, d.Wait(ctx))
}

// AwaitState waits until controller is in state, for a reason that contains reason.
func (d *Daemon) AwaitState(tb testing.TB, controller, state, reason string) {
	tb.Helper()
	Eventually(tb, func(ctx context.Context) error { return d.CheckState(ctx, controller, state, reason) })
}

// AwaitAll is AwaitState for every controller that is turned on.
func (d *Daemon) AwaitAll(tb testing.TB, state, reason string) {
	tb.Helper()
	Eventually(tb, func(ctx context.Context) error {
		statuses, err := d.Controllers(ctx)
		if err != nil {
			return err
		}
		statuses = slices.DeleteFunc(statuses, func(c cluster.ControllerStatus) bool { return c.State == "disabled" })
		if len(statuses) == 0 {
			return errors.New("no controller is turned on")
		}
		for _, c := range statuses {
			if c.State != state || !strings.Contains(c.Reason, reason) {
				return fmt.Errorf("want %s (%q), have %+v", state, reason, c)
			}
		}
		return nil
	})
}

// StartProxy starts a proxy that ends with the test.
func (e *Env) StartProxy(tb testing.TB) *cluster.Proxy {
	tb.Helper()
	proxy := Try(e.Cluster.StartProxy()).Must(tb)
	tb.Cleanup(proxy.Close)
	return proxy
}

// Mark returns the present end of the audit log.
func (e *Env) Mark(tb testing.TB) cluster.AuditMark {
	tb.Helper()
	return Try(e.AuditMark()).Must(tb)
}

// WritesSince returns what Reeve has tried to write in namespace since mark.
// An empty namespace means everywhere.
func (e *Env) WritesSince(tb testing.TB, mark cluster.AuditMark, namespace string) []cluster.Request {
	tb.Helper()
	var writes []cluster.Request
	for _, request := range Try(e.RequestsSince(mark)).Must(tb) {
		if request.IsWrite() && (namespace == "" || request.Namespace == namespace) {
			writes = append(writes, request)
		}
	}
	return writes
}

// LetLeaderRun gives the leader's controllers a full retry period in which to do what they
// should not. It fails the test unless some have started, and none is still about to.
func (e *Env) LetLeaderRun(tb testing.TB) {
	tb.Helper()
	e.awaitRenewals(tb, func(report status.Report) error {
		started := false
		for _, c := range report.Controllers {
			if c.Starting || c.State == status.Syncing || c.State == status.Standby {
				return fmt.Errorf("%s is still %s", c.Name, c.State)
			}
			started = started || c.Runnable() || c.State == status.Shadowing
		}
		if !started {
			return fmt.Errorf("the leader runs no controller: %+v", report.Controllers)
		}
		return nil
	})
}

// LetLeaderWait is LetLeaderRun for a leader whose controllers need not have started.
func (e *Env) LetLeaderWait(tb testing.TB) {
	tb.Helper()
	e.awaitRenewals(tb, func(status.Report) error { return nil })
}

// awaitRenewals waits until one holder has renewed the Lease twice, with a report that passes check.
// Other writes do not count: a standby's announcement, a release and a takeover change the Lease too.
func (e *Env) awaitRenewals(tb testing.TB, check func(status.Report) error) {
	tb.Helper()
	renewals := map[string][]time.Time{}
	Eventually(tb, func(ctx context.Context) error {
		lease, err := e.Client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, cluster.ReeveUser, metav1.GetOptions{})
		if err != nil {
			return err
		}
		holder := ptr.Deref(lease.Spec.HolderIdentity, "")
		if holder == "" {
			return errors.New("nobody holds the Lease")
		}
		report, err := status.FromLease(lease)
		if err != nil {
			return err
		}
		renewals[holder] = slices.CompactFunc(append(renewals[holder], status.RenewTime(lease)), time.Time.Equal)
		if err := check(report); err != nil {
			// The next renewal is the first that can count.
			renewals[holder] = renewals[holder][len(renewals[holder])-1:]
			return err
		}
		if count := len(renewals[holder]) - 1; count < 2 {
			return fmt.Errorf("%s has renewed the Lease %d times", holder, count)
		}
		return nil
	})
}
