package ttlafterfinished

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

func TestTimeLeft(t *testing.T) {
	finished := metav1.NewTime(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	job := &workloadcache.Job{
		ObjectMeta: metav1.ObjectMeta{UID: "job", OwnerReferences: []metav1.OwnerReference{{UID: "cron", Controller: new(true)}}},
		Spec:       workloadcache.JobSpec{TTLSecondsAfterFinished: new(int32(10))},
		Status: batchv1.JobStatus{CompletionTime: &finished, Conditions: []batchv1.JobCondition{
			{Type: batchv1.JobComplete, Status: corev1.ConditionTrue, LastTransitionTime: finished},
		}},
	}
	parent := func(status batchv1.CronJobStatus) *workloadcache.CronJob {
		return &workloadcache.CronJob{ObjectMeta: metav1.ObjectMeta{UID: "cron"}, Status: status}
	}
	listing := batchv1.CronJobStatus{LastSuccessfulTime: &finished, Active: []corev1.ObjectReference{{UID: "job"}}}
	for name, test := range map[string]struct {
		parent            *workloadcache.CronJob
		age, outage, want time.Duration
	}{
		"young":                       {age: 4 * time.Second, want: 6 * time.Second},
		"expired":                     {age: 10 * time.Second},
		"recorded":                    {parent: parent(batchv1.CronJobStatus{LastSuccessfulTime: &finished}), age: 10 * time.Second},
		"still listed as active":      {parent: parent(listing), age: 10 * time.Second, want: holdRecheck},
		"its success is not yet in":   {parent: parent(batchv1.CronJobStatus{}), age: 10 * time.Second, want: holdRecheck},
		"nobody records it in time":   {parent: parent(listing), age: 70 * time.Second},
		"a manager has just started":  {parent: parent(listing), age: time.Hour, outage: time.Hour, want: holdRecheck},
		"a namesake of its CronJob's": {parent: &workloadcache.CronJob{Status: listing}, age: 10 * time.Second},
	} {
		if have := timeLeft(job, test.parent, finished.Add(test.outage), finished.Add(test.age)); have != test.want {
			t.Errorf("%s: want %s, have %s", name, test.want, have)
		}
	}
}
