package resourcequota

import (
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Admission adds to status.used before the object is stored. So a stored figure above our count is either
// the charge of an object that is on its way, or a leak, as from a create that failed afterwards. To lower the
// former would let the limit be overrun, and the quota's resource version does not protect against that.

// settleTime is how long an admitted object may take to be stored.
const settleTime = 10 * time.Second

// entry remembers what it takes to lower one key of status.used safely.
type entry struct {
	// released is what was seen to go since the last write, and releasedAt when the last of that was.
	released   resource.Quantity
	releasedAt time.Time

	// stored is the figure that was last seen or written, and charged is when admission last raised it.
	stored  resource.Quantity
	charged time.Time

	// since is when the figure began to exceed the count. It is zero if it does not.
	since time.Time
	// unsettled is what was charged too late to have been stored by the time that surplus is overdue.
	unsettled resource.Quantity
	// caughtUp is when the caches were last found to have caught up, for that surplus.
	caughtUp time.Time
}

func (e *entry) release(amount resource.Quantity, now time.Time) {
	e.forgetOldReleases(now)
	e.released, e.releasedAt = sum(e.released, amount), now
}

// forgetOldReleases drops what has found no charge to cancel. It is kept that long since the cache of quotas may lag.
func (e *entry) forgetOldReleases(now time.Time) {
	if now.Sub(e.releasedAt) > settleTime {
		e.released = resource.Quantity{}
	}
}

// plan returns the figure to store, which is never below counted. It releases at once what was seen to go.
// Any other surplus stays until due, and until shows reports that the count includes all that was stored by then.
// due is zero if there is none. With a longestWait of 0, a surplus stays for as long as charges keep coming.
func (e *entry) plan(
	stored, counted resource.Quantity, now time.Time, longestWait time.Duration, shows func(time.Time) bool,
) (used resource.Quantity, due time.Time) {
	wait := max(longestWait, settleTime)
	if charge := difference(stored, e.stored); charge.Sign() > 0 {
		if e.charged = now; now.After(e.since.Add(wait - settleTime)) {
			e.unsettled = sum(e.unsettled, charge)
		}
	}
	e.stored = stored
	e.forgetOldReleases(now)

	surplus := difference(difference(stored, e.released), counted)
	if surplus.Sign() <= 0 {
		e.since = time.Time{}
		return counted, time.Time{}
	} else if e.since.IsZero() {
		e.since, e.unsettled = now, resource.Quantity{}
	}

	// Once charges have paused, all of the surplus is a leak. If they never do, only what exceeds the latest ones is.
	// Even a surplus that has stood throughout need not be: a different object may have been on its way at each look.
	due, kept := later(e.since, e.charged).Add(settleTime), resource.Quantity{}
	if overdue := e.since.Add(wait); longestWait > 0 && overdue.Before(due) && now.Before(due) {
		due, kept = overdue, e.unsettled
	}
	switch {
	case now.Before(due) || !shows(due):
		return sum(counted, surplus), due
	case kept.Cmp(surplus) >= 0:
		e.since, e.unsettled = now, resource.Quantity{}
		return sum(counted, surplus), now.Add(settleTime)
	}
	return sum(counted, kept), time.Time{}
}

// wrote records a write that has, or may have, landed. It has used up so much of what was released.
func (e *entry) wrote(used, released resource.Quantity) {
	if e.released = difference(e.released, released); e.released.Sign() < 0 {
		e.released = resource.Quantity{}
	}
	if used.Cmp(difference(e.stored, released)) < 0 {
		e.since = time.Time{} // the surplus has gone
	}
	e.stored = used
}

func sum(a, b resource.Quantity) resource.Quantity {
	a = a.DeepCopy()
	a.Add(b)
	return a
}

func difference(a, b resource.Quantity) resource.Quantity {
	a = a.DeepCopy()
	a.Sub(b)
	return a
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
