package disruption

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

func TestOnlyAChangeThatCannotLowerABudgetWaits(t *testing.T) {
	var (
		pending    = &podcache.Pod{Phase: corev1.PodPending}
		ready      = &podcache.Pod{Phase: corev1.PodRunning, Ready: true}
		unready    = &podcache.Pod{Phase: corev1.PodRunning}
		leaving    = &podcache.Pod{Phase: corev1.PodRunning, Ready: true, ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}}
		relabelled = &podcache.Pod{Phase: corev1.PodPending, ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "other"}}}
		namesake   = &podcache.Pod{Phase: corev1.PodPending, ObjectMeta: metav1.ObjectMeta{UID: "other"}}
	)
	for name, test := range map[string]struct {
		old, pod *podcache.Pod
		waits    bool
	}{
		"a pod starts":                 {pending, ready, true},
		"a pod that was leaving goes":  {leaving, nil, true},
		"a new pod, which is expected": {nil, pending, false},
		"a pod turns unready":          {ready, unready, false},
		"a pod recovers":               {unready, ready, false},
		"a pod begins to leave":        {ready, leaving, false},
		"a ready pod goes":             {ready, nil, false},
		"a pod gets other labels":      {pending, relabelled, false},
		"a pod is made again":          {leaving, namesake, false},
	} {
		if delay := batchDelay(worker.Change[*podcache.Pod]{Old: test.old, New: test.pod}); (delay > 0) != test.waits {
			t.Errorf("%s: the delay is %s", name, delay)
		}
	}
}
