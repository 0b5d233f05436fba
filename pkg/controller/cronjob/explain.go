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
