package cronjob

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

func TestRanInAnotherZone(t *testing.T) {
	for _, test := range []struct {
		schedule, ownZone, defaultZone string
		want                           bool
	}{
		{"0 3 * * *", "", "UTC", true},
		{"0 3 * * *", "", "Europe/Paris", false},
		{"0 3 * * *", "Asia/Tokyo", "UTC", false},
		{"TZ=Asia/Tokyo 0 3 * * *", "", "UTC", false},
		{"@hourly", "", "UTC", false},
		{"@every 7m", "", "UTC", false},
		{"nonsense", "", "UTC", false},
	} {
		cronJob := &workloadcache.CronJob{Spec: workloadcache.CronJobSpec{Schedule: test.schedule, TimeZone: test.ownZone}}
		if RanInAnotherZone(cronJob, test.defaultZone) {
			t.Errorf("%+v: it has never run", test)
		}
		cronJob.Status.LastScheduleTime = new(metav1.Date(2026, time.January, 5, 2, 0, 0, 0, time.UTC))
		if have := RanInAnotherZone(cronJob, test.defaultZone); have != test.want {
			t.Errorf("%+v: have %t", test, have)
		}
	}
}
