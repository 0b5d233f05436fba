package cronjob

import (
	"strings"
	"time"

	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// RanInAnotherZone reports whether a CronJob with no zone of its own last ran at a time that is no slot in defaultZone.
// An edit of the schedule since then has the same effect.
func RanInAnotherZone(cronJob *workloadcache.CronJob, defaultZone string) bool {
	last, spec := cronJob.Status.LastScheduleTime, cronJob.Spec
	if last == nil || spec.TimeZone != "" || strings.Contains(spec.Schedule, "TZ") ||
		strings.HasPrefix(spec.Schedule, "@every") {
		return false
	}
	schedule, _ := parseSchedule(spec, defaultZone)
	return schedule != nil && !schedule.Next(last.Add(-time.Second)).Equal(last.Time)
}

// Explanation is what the controller's rules make of one CronJob.
type Explanation struct {
	// Due is the slot that would be run now, and Next the one after. Either may be zero.
	Due, Next time.Time
	// Fault says why the schedule cannot be used, and Missed that the latest slot is lost.
	Fault, Missed string
	// Blocked says that the latest slot waits for the Job BlockedBy.
	Blocked, BlockedBy string
}

// Explain plans one step from a CronJob's Jobs. It knows of no change to the schedule.
func Explain(cronJob *workloadcache.CronJob, jobs []*workloadcache.Job, defaultZone string, now time.Time) Explanation {
	d := plan(observed{cronJob: cronJob, jobs: jobs, defaultZone: defaultZone}, now)
	e := Explanation{Due: d.slot}
	if d.recheckAfter > 0 {
		e.Next = now.Add(d.recheckAfter)
	}
	for _, n := range d.notices {
		switch n.Reason {
		case "UnknownTimeZone", "UnparseableSchedule", "InvalidSchedule":
			e.Fault = n.Message
		case "MissSchedule":
			e.Missed = n.Message
		case "JobAlreadyActive":
			e.Blocked, e.BlockedBy = n.Message, d.status.Active[0].Name
		}
	}
	return e
}
