package builtin

import (
	"context"
	"fmt"
	"math/rand/v2"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/differential"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

// newFinishedJobsHistory has Jobs with no pods, which finish as soon as they are not suspended. No collector
// runs, so one that has been deleted stays to be seen.
func newFinishedJobsHistory(random *rand.Rand) [][]differential.Step {
	history := make([][]differential.Step, 3)
	for i := range 6 {
		job := target{apiVersion: "batch/v1", kind: "Job", name: fmt.Sprint("job-", i)}
		ttl := func() string { return "ttlSecondsAfterFinished: " + harness.Pick(random, "null", "0", "1", "3600") }
		history[0] = append(history[0], job.create(jobOf(fmt.Sprintf("completions: 0, suspend: %t, %s,", i%2 == 0, ttl()))))
		history[1] = append(history[1], job.patch("spec: {"+ttl()+"}"))
		history[2] = append(history[2], job.patch("spec: {suspend: false}"))
	}
	return history
}

func observeFinishedJobs(ctx context.Context, side differential.Side) (lines []string, _ error) {
	jobs, err := side.Client.BatchV1().Jobs(side.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, job := range jobs.Items {
		finished, ttl := job.Status.CompletionTime != nil, job.Spec.TTLSecondsAfterFinished
		if job.DeletionTimestamp == nil && (!finished && !*job.Spec.Suspend || finished && ttl != nil && *ttl <= 1) {
			return nil, fmt.Errorf("%s has yet to finish, or to be deleted", job.Name)
		}
		lines = append(lines, fmt.Sprint(job.Name, finished, job.Finalizers))
	}
	return lines, nil
}
