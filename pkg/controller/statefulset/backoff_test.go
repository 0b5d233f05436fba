package statefulset

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestAPodThatKeepsFailingDelaysOnlyItself(t *testing.T) {
	const spec = "replicas: 2, podManagementPolicy: Parallel"
	b, clock := backoff{}, now
	var waits []int
	for round := range 17 {
		o := newObserved(t, spec, "0:unready")
		o.pods[0].UID = types.UID(fmt.Sprint(round))
		b.record(o.set, o.pods, nil, clock)
		o.pods[0].Phase = corev1.PodFailed
		o.delays = b.observe(o.set, o.pods, clock)
		d := plan(o, clock)
		if d.recheckAfter > 0 && (describe(d) != "+1:new" || len(d.notices) != 1) {
			t.Errorf("During wait %d, the plan is %q with the notices %v", round, describe(d), d.notices)
		}
		waits, clock = append(waits, int(d.recheckAfter/time.Second)), clock.Add(d.recheckAfter)
		o.delays = b.observe(o.set, o.pods, clock)
		if have := describe(plan(o, clock)); have != "+1:new -0" {
			t.Errorf("After wait %d, the plan is %q", round, have)
		}
	}
	if want := append(make([]int, 9), 1, 2, 4, 8, 16, 32, 60, 60); !slices.Equal(waits, want) {
		t.Errorf("Want waits of %v seconds, have %v", want, waits)
	}
}

func TestLossesAreForgotten(t *testing.T) {
	for name, test := range map[string]struct {
		spec, pods string
		kept       bool
	}{
		"not while the pod starts": {"replicas: 1", "0:unready", true},
		"nor while it is missing":  {"replicas: 1", "", true},
		"once it is ready":         {"replicas: 1", "0", false},
		"or no longer wanted":      {"replicas: 0", "", false},
	} {
		b, o := backoff{}, newObserved(t, test.spec, test.pods)
		b.record(o.set, newObserved(t, test.spec, "0:unready").pods, nil, now)
		if b.observe(o.set, o.pods, now); (len(b) > 0) != test.kept {
			t.Errorf("%s: %d ordinals are kept", name, len(b))
		}
	}
}
