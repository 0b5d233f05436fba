package plugin

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func TestDoctorSeesAnotherTimeZone(t *testing.T) {
	namespace := env.Namespace(t)
	kubectl := func(args ...string) {
		harness.Try(env.Kubectl(t.Context(), "", append(args, "-n", namespace)...)).Must(t)
	}
	kubectl("create", "cronjob", "nightly", "--image=example.com/report", "--schedule=0 3 * * *")
	defer kubectl("delete", "cronjob", "nightly")
	kubectl("patch", "cronjob", "nightly", "--subresource=status", "-p", `{"status":{"lastScheduleTime":"2026-01-05T02:00:00Z"}}`)
	harness.Eventually(t, func(context.Context) error {
		if seen := reeve(t, "doctor --controllers=cronjob"); !strings.Contains(seen.stdout, "[cronjob-zone] the last run of "+namespace+"/nightly") {
			return errors.New(seen.stdout)
		}
		return nil
	})
}
