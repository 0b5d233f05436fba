package election

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/status"
)

// Only the leader's controllers run, so the replica that can run the most should
// lead. A standby that differs from the leader says so on the Lease. A leader
// resigns for one that can run more, and a replica leaves a free Lease to such a
// one, or to one like the last holder, for as long as that would need to take it.

// announcementLife is in Lease durations. An announcement is renewed after the first.
const announcementLife = 2

var errYielding = errors.New("leaving the Lease for a moment to a replica that can run more controllers")

// candidacy is what a standby remembers between its tries.
type candidacy struct {
	// differed is whether the last try found a difference from the holder.
	differed  bool
	announced bool
	// yieldUntil is set while the Lease is free, and is left to another.
	yieldUntil time.Time
	// seen is the holder's last renewal.
	seen time.Time
}

// compareWithHolder keeps this replica's announcement true. It returns the Lease as it is then.
func (e *Elector) compareWithHolder(
	ctx context.Context, leases coordinationclient.LeaseInterface, lease *coordinationv1.Lease,
) *coordinationv1.Lease {
	c, renewed := &e.candidacy, status.RenewTime(lease)
	theirs, err := status.FromLease(lease)
	if current := holder(lease); err != nil || theirs.Superseded(lease) ||
		current == "" || current == e.config.Identity || renewed.Equal(c.seen) {
		return lease
	}
	c.seen, c.yieldUntil = renewed, time.Time{}

	own := announcement(e.config.Report(theirs), theirs)
	own.Expires = renewed.Add(announcementLife * e.config.LeaseDuration.Duration)
	differs := !slices.Equal(own.Controllers, theirs.Enabled()) || len(own.Runnable) > len(theirs.Runnable()) ||
		len(own.Unable) > 0 || len(own.Flags) > 0
	// Replicas learn of a new CRD, or of a change to stock, a moment apart.
	lasting := differs && c.differed
	c.differed = differs

	standbys := status.StandbysOf(lease)
	last, announced := standbys[e.config.Identity]
	switch {
	case !differs && announced:
		delete(standbys, e.config.Identity)
	case lasting && (!slices.Equal(last.Runnable, own.Runnable) || own.Expires.Sub(last.Expires) > e.config.LeaseDuration.Duration):
		standbys[e.config.Identity] = own
	default:
		return lease
	}
	changed := lease.DeepCopy()
	standbys.Publish(changed)
	written, err := leases.Update(ctx, changed, metav1.UpdateOptions{})
	if err != nil {
		klog.FromContext(ctx).V(2).Info("Could not tell the leader of this replica's controllers", "err", err)
		return lease
	}
	if differs && !c.announced {
		klog.FromContext(ctx).
			Error(nil, "The leader runs other controllers than this replica would, and only the leader's run. "+
				"Give replicas of one Lease the same flags, or give this one its own --leader-elect-resource-name",
				"leader", holder(lease), "leaderControllers", theirs.Runnable(), "ownControllers", own.Runnable)
	}
	c.announced = differs
	return written
}

// announcement counts a controller only once its caches are full, so that a replica that is starting displaces nobody.
// Nor does it count one that the leader has caught stock running, which a replica that started later has not seen.
func announcement(report, leader status.Report) status.Announcement {
	standby := status.Announcement{Controllers: report.Enabled()}
	for _, name := range leader.Ran() {
		if slices.Contains(standby.Controllers, name) && !slices.Contains(report.Runnable(), name) {
			standby.Unable = append(standby.Unable, name)
		}
	}
	for _, flag := range slices.Sorted(maps.Keys(report.Settings)) {
		if theirs, published := leader.Settings[flag]; published && theirs != report.Settings[flag] {
			standby.Flags = append(standby.Flags, flag)
		}
	}
	report.Controllers = slices.DeleteFunc(slices.Clone(report.Controllers), func(c status.Controller) bool {
		return c.State != status.Standby || slices.Contains(leader.Stock.Caught, c.Name)
	})
	standby.Runnable = report.Runnable()
	return standby
}

// yield is called before each write that takes or renews the Lease, which must not be sent if it fails.
// It deletes the standbys that have missed their turn.
func (e *Elector) yield(ctx context.Context, own, previous status.Report, standbys status.Standbys) error {
	runnable := len(own.Runnable())
	runsMore := func(_ string, standby status.Announcement) bool { return len(standby.Runnable) > runnable }
	better := ""
	for identity, standby := range standbys {
		if runsMore(identity, standby) {
			better = identity
		}
	}

	e.mu.Lock()
	term := e.term
	e.mu.Unlock()
	if term != nil {
		if better != "" && !term.Over() {
			klog.FromContext(ctx).Info("Resigning for a standby that can run more controllers", "standby", better)
			e.resign(term)
		}
		return nil
	}

	if better == "" && len(previous.Ran()) <= runnable {
		return nil
	}
	c := &e.candidacy
	if c.yieldUntil.IsZero() {
		// Another standby saw the last renewal one poll later at most, and needs one more to find the Lease expired.
		pause := 2 * time.Duration((1+leaderelection.JitterFactor)*float64(e.config.RetryPeriod.Duration))
		c.yieldUntil = time.Now().Add(pause)
		time.AfterFunc(pause, e.tryNow)
	}
	if time.Now().Before(c.yieldUntil) {
		return errYielding
	}
	maps.DeleteFunc(standbys, runsMore)
	return nil
}
