package noderepair

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

func TestStorm(t *testing.T) {
	for _, test := range []struct {
		limit string
		// machines has a letter for the zone of each, in upper case if it is unhealthy. The zone z is none.
		machines string
		want     string
	}{
		{"", "Z", ""},
		{"", "ZZ", "all 2"},
		{"", "ZZzz", ""},
		{"", "ZZZzzzzzzz", "the limit is 2"},
		{"", "ZZZzzzzzzzz", ""},
		{"0", "Zzzz", "the limit is 0"},
		{" 30 %", "ZZzzzz", "the limit is 1"},
		{"100%", "ZZZz", ""},
		{"100%", "ZZZ", "all 3"},
		{"", "AAabbb", "2 of 3 machines in zone a"},
		{"", "AAaabb", ""},
		{"", "AAbbbb", ""},
	} {
		var counted tally
		for _, letter := range test.machines {
			zone := strings.ToLower(string(letter))
			counted.add(strings.TrimPrefix(zone, "z"), zone != string(letter), 1)
		}
		guard := defaultPolicy().Spec.StormGuard
		if test.limit != "" {
			guard.MaxUnhealthy = new(intstr.Parse(test.limit))
		}
		if have := counted.storm(&guard); (have == "") != (test.want == "") || !strings.Contains(have, test.want) {
			t.Errorf("%s with limit %q: want %q, have %q", test.machines, test.limit, test.want, have)
		}
	}
}

func TestWindows(t *testing.T) {
	night := v1alpha1.Window{Days: []string{" FRI", "monday"}, Start: "22:00", End: "6:00 ", TimeZone: "Europe/Berlin"}
	for _, test := range []struct {
		window v1alpha1.Window
		when   string
		want   bool
	}{
		{night, "2030-01-07T20:59:59Z", false},
		{night, "2030-01-07T21:00:00Z", true},
		{night, "2030-01-08T04:59:00Z", true}, // Tuesday's morning is Monday's night
		{night, "2030-01-08T05:00:00Z", false},
		{night, "2030-01-08T21:00:00Z", false},
		{night, "2030-01-07T04:00:00Z", false},
		{night, "2030-07-05T20:00:00Z", true}, // summer time
		{v1alpha1.Window{Start: "09:00", End: "24:00"}, "2030-01-07T23:59:00Z", true},
		{v1alpha1.Window{Start: "09:00", End: "24:00"}, "2030-01-08T00:00:00Z", false},
		{v1alpha1.Window{Days: []string{"Sun"}, Start: "08:00", End: "08:00"}, "2030-01-07T07:59:00Z", true},
	} {
		windows, err := parseWindows([]v1alpha1.Window{test.window})
		when, timeErr := time.Parse(time.RFC3339, test.when)
		if err != nil || timeErr != nil {
			t.Fatal(err, timeErr)
		}
		if have := windowOpen(windows, &alarm{now: when}); have != test.want {
			t.Errorf("%+v at %s: open is %t", test.window, test.when, have)
		}
	}
	for _, zone := range []string{"Local", "Mars/Olympus", "../etc/passwd"} {
		if _, err := parseWindows([]v1alpha1.Window{{TimeZone: zone}}); err == nil {
			t.Errorf("%q passed for a time zone", zone)
		}
	}
}

func TestStretchOfIllHealth(t *testing.T) {
	// Each state is status, reason and the minute of its transition. Reeve sees the nth at minute 10n.
	type state struct {
		status corev1.ConditionStatus
		reason string
		minute time.Duration
	}
	policy := defaultPolicy()
	policy.Spec.UnhealthyConditions[0].Reasons = []string{" runtimedown"}
	for name, test := range map[string]struct {
		states []state
		want   time.Duration
	}{
		"Unknown to False and back":    {[]state{{"Unknown", "", -5}, {"False", "RuntimeDown", 10}, {"Unknown", "", 20}}, -5},
		"a brief recovery":             {[]state{{"Unknown", "", -5}, {"True", "", 10}, {"False", "RuntimeDown", 11}}, 11},
		"a recovery that was not seen": {[]state{{"Unknown", "", -5}, {"Unknown", "", 8}}, 8},
		"a heartbeat":                  {[]state{{"Unknown", "", -5}, {"False", "RuntimeDown", 3}, {"False", "RuntimeDown", 3}}, -5},
		"a reason that comes later":    {[]state{{"False", "Starting", -60}, {"False", "RuntimeDown", -60}}, 10},
	} {
		c := newCensus(nil)
		c.follow(new(compiler).compile([]*v1alpha1.NodeRepairPolicy{policy}), epoch)
		for i, state := range test.states {
			node := newNode("a", state.status, epoch.Add(state.minute*time.Minute)) //nolint:durationcheck // it is a count
			node.Status.Conditions[0].Reason = state.reason
			c.update("a", node, epoch.Add(time.Duration(10*i)*time.Minute))
		}
		if have := c.pools[0].suspects["a"][corev1.NodeReady].Sub(epoch) / time.Minute; have != test.want {
			t.Errorf("%s: the stretch began at minute %d, not %d", name, have, test.want)
		}
		if c.update("a", nil, epoch); c.pools[0].tally.share != (share{}) || len(c.pools[0].suspects)+len(c.byTail) > 0 {
			t.Errorf("%s: the deleted Node is still counted: %+v", name, c.pools[0])
		}
	}
}

func TestAHeartbeatChangesNothing(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*corev1.Node)
		same   bool
	}{
		"a heartbeat":      {func(n *corev1.Node) { n.Status.Conditions[0].LastHeartbeatTime = metav1.Now() }, true},
		"an image":         {func(n *corev1.Node) { n.Status.Images = []corev1.ContainerImage{{}} }, true},
		"a status":         {func(n *corev1.Node) { n.Status.Conditions[0].Status = corev1.ConditionFalse }, false},
		"a label":          {func(n *corev1.Node) { n.Labels["pool"] = "other" }, false},
		"a skip":           {func(n *corev1.Node) { n.Annotations = map[string]string{v1alpha1.SkipRepairAnnotation: ""} }, false},
		"the autoscaler's": {func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: autoscalerDeletionTaint}} }, false},
	} {
		node := newNode("a", corev1.ConditionTrue, epoch)
		if test.change(node); sameForRepair(newNode("a", corev1.ConditionTrue, epoch), node) != test.same {
			t.Errorf("%s: same is not %t", name, test.same)
		}
	}
}

func TestBackoffDelay(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: 10 * time.Minute, 2: 20 * time.Minute, 5: 160 * time.Minute, 6: 4 * time.Hour, mostFailures: 4 * time.Hour} {
		if have := backoffDelay(&defaultPolicy().Spec.Backoff, failures); have != want {
			t.Errorf("After %d failures: want %s, have %s", failures, want, have)
		}
	}
}

func TestOnlyOurMarksAreRemoved(t *testing.T) {
	all := marks{taint: true, cordon: true, fence: true, keep: true}
	theirs := newNode("a", corev1.ConditionTrue, epoch)
	theirs.Spec.Unschedulable, theirs.Spec.Taints = true, []corev1.Taint{{Key: corev1.TaintNodeOutOfService, Value: "nodeshutdown"}}
	theirs.Annotations = map[string]string{scaleDownDisabledAnnotation: "true"}
	for _, node := range []*corev1.Node{newNode("a", corev1.ConditionTrue, epoch), theirs} {
		marked := all.on(node, "ours", epoch)
		if all.on(marked, "ours", epoch) != nil || (marks{release: true}).on(marked, "another", epoch) != nil {
			t.Errorf("Marking again, or another record's release, changes %+v", marked)
		}
		released := marks{release: true}.on(marked, "ours", epoch)
		if released.Spec.Unschedulable != node.Spec.Unschedulable || len(released.Spec.Taints) != len(node.Spec.Taints) || len(released.Annotations) != len(node.Annotations) {
			t.Errorf("%+v came back as %+v", node, released)
		}
	}
}
