package cronjob

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reeve-k8s/reeve/pkg/internal/cronslot"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// manyMissedSlots is how many may be missed without a warning.
const manyMissedSlots = 100

type observed struct {
	cronJob *workloadcache.CronJob
	// jobs are those that it controls, and any other that still exists and that its status lists.
	jobs []*workloadcache.Job
	// edited is when the schedule or its zone was last seen to change, or zero.
	edited      time.Time
	defaultZone string
}

type desired struct {
	status batchv1.CronJobStatus
	// slot is the one to run now, or zero. replaced are deleted first.
	slot     time.Time
	replaced []corev1.ObjectReference
	// expired are beyond the history limits.
	expired []*workloadcache.Job

	// events tell of changes to the status, and notices of states that last.
	events, notices []notice.Notice
	// broken is set if the schedule cannot be used.
	broken bool
	// missed is set if the latest slot is lost.
	missed       bool
	recheckAfter time.Duration
}

func plan(o observed, now time.Time) desired {
	spec := o.cronJob.Spec
	d := desired{status: *o.cronJob.Status.DeepCopy()}
	d.followJobs(o)
	d.expired = slices.Concat(
		beyondLimit(o, batchv1.JobComplete, spec.SuccessfulJobsHistoryLimit),
		beyondLimit(o, batchv1.JobFailed, spec.FailedJobsHistoryLimit))
	if o.cronJob.DeletionTimestamp != nil || spec.Suspend {
		return d
	}
	schedule, warnings := parseSchedule(spec, o.defaultZone)
	d.notices = append(d.notices, warnings...)
	if d.broken = schedule == nil; !d.broken {
		d.followSchedule(o, schedule, now)
	}
	return d
}

func normal(reason, message string) notice.Notice {
	return notice.Notice{Type: corev1.EventTypeNormal, Reason: reason, Message: message}
}

// followJobs brings the status up to date with the Jobs.
func (d *desired) followJobs(o observed) {
	unfinished, finished := map[types.UID]bool{}, map[types.UID]*batchv1.JobCondition{}
	for _, job := range o.jobs {
		unfinished[job.UID], finished[job.UID] = job.Finished() == nil, job.Finished()
		if done, last := job.Status.CompletionTime, d.status.LastSuccessfulTime; done != nil &&
			(last == nil || last.Before(done)) {
			d.status.LastSuccessfulTime = done
		}
		// A leader may have crashed between making a Job and recording it.
		switch slot, scheduled := cronslot.Of(o.cronJob, job); {
		case cronslot.IsActive(o.cronJob, job):
		case scheduled && !cronslot.IsRecorded(o.cronJob, slot):
			d.record(job, slot)
		case unfinished[job.UID] && job.DeletionTimestamp == nil:
			d.notices = append(d.notices, notice.Warning("UnexpectedJob", "The schedule did not start Job "+job.Name))
		}
	}
	d.status.Active = slices.DeleteFunc(d.status.Active, func(entry corev1.ObjectReference) bool {
		if final := finished[entry.UID]; final != nil {
			d.events = append(d.events, normal("SawCompletedJob", fmt.Sprintf("Job %s is %s", entry.Name, final.Type)))
		} else if !unfinished[entry.UID] {
			d.events = append(d.events, normal("MissingJob", "Job "+entry.Name+" was deleted before it finished"))
		}
		return !unfinished[entry.UID]
	})
}

// record enters the Job of a slot in the status.
func (d *desired) record(job *workloadcache.Job, slot time.Time) {
	if !slices.ContainsFunc(d.status.Active, func(entry corev1.ObjectReference) bool { return entry.UID == job.UID }) {
		d.status.Active = append(d.status.Active, *notice.About(jobKind, job))
	}
	if last := d.status.LastScheduleTime; last == nil || slot.After(last.Time) {
		d.status.LastScheduleTime = new(metav1.NewTime(slot))
	}
}

func (d *desired) followSchedule(o observed, schedule cron.Schedule, now time.Time) {
	spec := o.cronJob.Spec
	since := cmp.Or(d.status.LastScheduleTime, &o.cronJob.CreationTimestamp).Time
	if o.edited.After(since) {
		since = o.edited.Truncate(time.Second)
	}
	slot := latestSlot(schedule, since, now)
	next := schedule.Next(cmp.Or(slot, since))
	if d.broken = next.IsZero(); d.broken {
		d.notices = append(d.notices, notice.Warning("InvalidSchedule", "The schedule has no slot in the next five years"))
	} else {
		d.recheckAfter = next.Sub(now)
	}

	deadline := spec.StartingDeadlineSeconds
	switch {
	case slot.IsZero():
	case deadline != nil && now.Sub(slot) > time.Duration(min(*deadline, math.MaxInt32))*time.Second:
		d.missed = true
		d.notices = append(d.notices, notice.Warning("MissSchedule",
			"The slot "+slot.UTC().Format(time.RFC3339)+" was not started within startingDeadlineSeconds"))
	case spec.ConcurrencyPolicy == batchv1.ForbidConcurrent && len(d.status.Active) > 0:
		d.notices = append(d.notices, normal("JobAlreadyActive",
			"The slot "+slot.UTC().Format(time.RFC3339)+" waits for Job "+d.status.Active[0].Name))
	default:
		if d.slot = slot; spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent {
			d.replaced = d.status.Active
		}
		if deadline == nil && moreSlotsThan(manyMissedSlots, schedule, since, now) {
			d.notices = append(d.notices, notice.Warning("TooManyMissedTimes",
				fmt.Sprintf("Over %d slots were missed, and only the last one is run", manyMissedSlots)))
		}
	}
}

// beyondLimit returns the Jobs with one outcome that started first.
func beyondLimit(o observed, outcome batchv1.JobConditionType, limit int32) []*workloadcache.Job {
	jobs := slices.DeleteFunc(slices.Clone(o.jobs), func(job *workloadcache.Job) bool {
		return job.Condition(outcome) == nil || job.DeletionTimestamp != nil || !metav1.IsControlledBy(job, o.cronJob)
	})
	started := func(job *workloadcache.Job) int64 {
		if job.Status.StartTime == nil {
			return math.MaxInt64
		}
		return job.Status.StartTime.Unix()
	}
	slices.SortFunc(jobs, func(a, b *workloadcache.Job) int {
		return cmp.Or(cmp.Compare(started(a), started(b)), cmp.Compare(a.Name, b.Name))
	})
	return jobs[:max(0, len(jobs)-int(limit))]
}
