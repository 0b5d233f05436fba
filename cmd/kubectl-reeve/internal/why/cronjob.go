package why

import (
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/cronjob"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

func (q *inquiry) cronJob(c *batchv1.CronJob) (Verdict, error) {
	byOwner, err := filed(q, jobs, "owner", c.Namespace, func(j *batchv1.Job) []string {
		return []string{string(ptr.Deref(metav1.GetControllerOfNoCopy(j), metav1.OwnerReference{}).UID)}
	})
	if err != nil {
		return Verdict{}, err
	}
	own := byOwner[string(c.UID)]
	var compact []*workloadcache.Job
	for _, j := range own {
		compact = append(compact, workloadcache.CompactJob(j))
	}
	zone := q.defaultZone(workloadcache.CompactCronJob(c))
	e := cronjob.Explain(workloadcache.CompactCronJob(c), compact, zone, q.now())
	zone = ptr.Deref(c.Spec.TimeZone, zone)

	var causes []Cause
	switch {
	case ptr.Deref(c.Spec.Suspend, false):
		causes = append(causes, suspended("cronjob", c))
	case e.Fault != "":
		causes = append(
			causes,
			because(
				"BadSchedule",
				"%s",
				e.Fault,
			).try(`%s -p '{"spec":{"schedule":"SCHEDULE"}}'`, command("patch", "cronjob", c)),
		)
	case e.Missed != "":
		causes = append(causes, because("Missed", "%s", e.Missed).
			try(`%s -p '{"spec":{"startingDeadlineSeconds":null}}'  # runs it now, and later ones however late`, command("patch", "cronjob", c)),
		)
	case e.Blocked != "":
		blocked := because("Forbid", "%s, since concurrencyPolicy is Forbid", e.Blocked).
			try("%s delete %s  # gives that run up", kubectlIn(c.Namespace), text.Word("job/"+e.BlockedBy))
		causes = append(causes, blocked.from(q.lastRun(named(own, e.BlockedBy))...))
	case !e.Due.IsZero():
		causes = append(
			causes,
			because(
				"Owed",
				"its slot at %s is owed",
				inZone(e.Due, zone),
			).from(q.complaint(c, controllers.CronJob, "FailedCreate", "FailedDelete")),
		)
	default:
		causes = q.lastRun(own)
	}
	if (e.Missed != "" || !e.Due.IsZero()) && c.Generation > 1 {
		causes = append(
			causes,
			note("MayBeRescheduled", "its spec has been changed, and Reeve runs no slot from before a change to the schedule"),
		)
	}
	slots := "it has never run"
	if last := c.Status.LastScheduleTime; last != nil {
		slots = "it last ran for " + inZone(last.Time, zone)
	}
	if !e.Next.IsZero() {
		slots += ", and its next slot is " + inZone(e.Next, zone)
	}
	return decide(because("OnSchedule", "cronjob %s is on schedule: %s", nameOf(c), slots),
		because("NotRunning", "cronjob %s is held up: %s", nameOf(c), slots).of("cronjob", c), causes), nil
}

// defaultZone returns the zone of a CronJob that names none. Stock, and Reeve in its place, use that of their machine,
// which cannot be seen. It is taken to be UTC, or else the first that the last run fits.
func (q *inquiry) defaultZone(c *workloadcache.CronJob) string {
	survey, _ := q.survey() // a user who may not read the Lease is answered as if it said nothing
	if zone := survey.SettingsOf(controllers.CronJob)[stockflags.CronJobZone]; zone != "" && zone != "Local" {
		return zone
	}
	zones := []string{"UTC"}
	for hours := 1; hours <= 12; hours++ {
		zones = append(zones, fmt.Sprintf("Etc/GMT%+d", -hours), fmt.Sprintf("Etc/GMT%+d", hours))
	}
	for _, zone := range append(zones, "Asia/Kolkata") {
		if !cronjob.RanInAnotherZone(c, zone) {
			return zone
		}
	}
	return "UTC"
}

func (q *inquiry) lastRun(own []*batchv1.Job) []Cause {
	if len(own) == 0 {
		return nil
	}
	verdict, err := q.run(slices.MaxFunc(own, byCreation))
	return link("its last Job", verdict, err)
}

func inZone(t time.Time, zone string) string {
	location, err := time.LoadLocation(zone)
	if err != nil {
		location = time.UTC // the plan has said that the zone is unknown
	}
	return t.In(location).Format("2006-01-02 15:04 ") + location.String()
}
