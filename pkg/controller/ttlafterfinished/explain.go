package ttlafterfinished

import (
	"time"

	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// Expiry returns when a Job is to be deleted, or zero, and whether that is longer ago than the controller ever waits.
func Expiry(job *workloadcache.Job, now time.Time) (at time.Time, overdue bool) {
	at = expiryOf(job)
	return at, !at.IsZero() && now.Sub(at) > longestHold
}
