// Package election runs client-go's leader election as a series of terms, with
// a hand-over that does not wait for the next poll.
package election

import (
	"context"
	"fmt"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
	componentconfig "k8s.io/component-base/config"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/internal/notify"
	"github.com/reeve-k8s/reeve/staging/status"
)

const (
	releaseTimeout = 2 * time.Second
	// stallMargin is added to two of the Lease's durations, which outlast any try and the pause after it.
	stallMargin = 30 * time.Second
)

// Config is what an Elector needs.
type Config struct {
	componentconfig.LeaderElectionConfiguration
	Client   kubernetes.Interface
	Identity string
	// Report is what the holder publishes on the Lease, with each renewal. It is
	// given the report that is there, which may be an earlier holder's.
	Report func(previous status.Report) status.Report
	// Shared takes the report off the Lease at a release.
	Shared bool
	// Informers runs the watch on the Lease.
	Informers *informers.Set
	// Changes is told when Term, Decided or Err has a new answer.
	Changes *notify.Signal
}

// Elector stands for one Lease, again and again, until it is stopped.
type Elector struct {
	config  Config
	library *leaderelection.LeaderElector
	// candidacy and lastTerm belong to Run, which sends all requests for the Lease.
	candidacy candidacy
	lastTerm  *Term

	mu       sync.Mutex
	term     *Term
	decided  bool
	err      error // of the latest try
	tried    time.Time
	endRound context.CancelFunc
	// resigned asks for the Lease to be released when the round ends.
	resigned bool
}

// New checks the configuration and sends no request.
func New(config Config) (*Elector, error) {
	e := &Elector{config: config, endRound: func() {}}
	var err error
	e.library, err = leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Name: config.ResourceName,
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: config.ResourceNamespace, Name: config.ResourceName},
			Client: observedLeases{
				elector:        e,
				LeaseInterface: config.Client.CoordinationV1().Leases(config.ResourceNamespace),
			},
			LockConfig: resourcelock.ResourceLockConfig{Identity: config.Identity},
		},
		LeaseDuration: config.LeaseDuration.Duration,
		RenewDeadline: config.RenewDeadline.Duration,
		RetryPeriod:   config.RetryPeriod.Duration,
		// Terms follow the Lease's requests, which unlike these callbacks come in order.
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(context.Context) {}, OnStoppedLeading: func() {}},
	})
	if err != nil {
		return nil, fmt.Errorf(
			"--leader-elect-lease-duration, --leader-elect-renew-deadline and --leader-elect-retry-period do not fit: %w",
			err,
		)
	}
	return e, nil
}

// Term returns the current term, or nil on a standby.
func (e *Elector) Term() *Term {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.term == nil || e.term.Over() {
		return nil
	}
	return e.term
}

// Decided reports whether the first try for the Lease is over, won or not.
func (e *Elector) Decided() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.decided
}

// Err says why a replica that does not lead could not take over.
func (e *Elector) Err() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.term != nil || e.err == nil {
		return nil
	}
	return fmt.Errorf("cannot use Lease %s/%s: %w", e.config.ResourceNamespace, e.config.ResourceName, e.err)
}

// Stalled returns an error if the elector has stopped trying. An API server that
// is away is no cause, since each request has a timeout.
func (e *Elector) Stalled() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if idle := time.Since(e.tried); e.decided && idle > 2*e.config.LeaseDuration.Duration+stallMargin {
		return fmt.Errorf("the last try for the Lease ended %s ago", idle.Round(time.Second))
	}
	return nil
}

// Run stands for election until ctx ends, and then releases the Lease. End ctx
// only when every worker has stopped: a successor starts at once.
func (e *Elector) Run(ctx context.Context) {
	go e.watchLease(ctx)
	for ctx.Err() == nil {
		if resigned := e.runRound(ctx); resigned {
			e.release(ctx)
		}
	}
	if e.library.IsLeader() || e.candidacy.announced {
		e.release(ctx)
	}
}

// runRound tries for the Lease at once, then polls, and holds it while it can.
func (e *Elector) runRound(ctx context.Context) (resigned bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e.update(func() { e.endRound = cancel })
	e.library.Run(ctx)
	e.update(func() {
		if e.term != nil {
			e.term.end()
			e.term = nil
		}
		resigned, e.resigned = e.resigned, false
	})
	return resigned
}

// resign ends a term. The Lease is renewed until the term's controllers have stopped, and released then.
func (e *Elector) resign(term *Term) {
	term.end()
	e.config.Changes.Broadcast()
	go func() {
		term.controllers.Wait()
		e.update(func() {
			if e.term == term {
				e.resigned = true
				e.endRound()
			}
		})
	}()
}

// release takes this replica off the Lease, as its holder and as a standby.
func (e *Elector) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	leases := e.config.Client.CoordinationV1().Leases(e.config.ResourceNamespace)
	// A renewal that was cut off may still land, hence the retry.
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		lease, err := leases.Get(ctx, e.config.ResourceName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		standbys := status.StandbysOf(lease)
		_, announced := standbys[e.config.Identity]
		held := holder(lease) == e.config.Identity
		if !held && !announced {
			return nil
		}
		delete(standbys, e.config.Identity)
		standbys.Publish(lease)
		if held {
			if e.lastTerm != nil { // a claim whose reply was lost begins no term
				e.lastTerm.publishHandover(lease)
			}
			if e.config.Shared {
				status.Withdraw(lease)
			}
			lease.Spec.HolderIdentity = new("")
			lease.Spec.LeaseDurationSeconds = new(int32(1))
		}
		if _, err = leases.Update(ctx, lease, metav1.UpdateOptions{}); err == nil && held {
			klog.FromContext(ctx).Info("Released the Lease", "lease", klog.KObj(lease))
		}
		return err
	})
	if err != nil {
		klog.FromContext(ctx).Error(err, "Could not release the Lease, so a standby must wait for it to expire")
	}
}

func (e *Elector) update(change func()) {
	e.mu.Lock()
	term, decided, failing := e.term, e.decided, e.err != nil
	change()
	changed := term != e.term || decided != e.decided || failing || e.err != nil
	e.mu.Unlock()
	if changed {
		e.config.Changes.Broadcast()
	}
}

func holder(lease *coordinationv1.Lease) string {
	return ptr.Deref(lease.Spec.HolderIdentity, "")
}
