package nodelifecycle

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func TestTaints(t *testing.T) {
	const unchanged = "unchanged"
	for _, test := range []struct {
		node    string
		allowed eviction
		want    string
	}{
		{"Ready=True MemoryPressure=False DiskPressure=Unknown", mayBegin, unchanged},
		{"Ready=True MemoryPressure=True DiskPressure=True PIDPressure=True NetworkUnavailable=True cordoned", mayContinue,
			"+unschedulable:NoSchedule +memory-pressure:NoSchedule +disk-pressure:NoSchedule +pid-pressure:NoSchedule +network-unavailable:NoSchedule"},
		{"Ready=True not-ready:NoSchedule unreachable:NoExecute not-ready:NoExecute unschedulable:NoSchedule disk-pressure:NoSchedule", mayBegin, ""},
		{"Ready=True out-of-service:NoExecute not-ready:PreferNoSchedule disk-pressure:NoExecute", mustStop, unchanged},
		{"Ready=False", mayContinue, "+not-ready:NoSchedule"},
		{"Ready=False", mayBegin, "+not-ready:NoSchedule +not-ready:NoExecute"},
		{"Ready=Unknown unreachable:NoExecute unreachable:NoSchedule", mayContinue, unchanged},
		{"Ready=Unknown not-ready:NoSchedule not-ready:NoExecute", mayContinue, "+unreachable:NoSchedule +unreachable:NoExecute"},
		{"Ready=False not-ready:NoSchedule not-ready:NoExecute unreachable:NoExecute", mayContinue, "not-ready:NoSchedule not-ready:NoExecute"},
		{"Ready=Unknown unreachable:NoExecute unreachable:NoSchedule", mustStop, "unreachable:NoSchedule"},
		{"not-ready:NoSchedule unreachable:NoExecute", mayBegin, "unreachable:NoExecute"},
		{"unreachable:NoExecute", mustStop, ""},
	} {
		node, have := newNode("a", test.node), unchanged
		if edited := inStep(node, test.allowed, epoch); edited != nil {
			var taints []string
			for _, taint := range edited.Spec.Taints {
				text := strings.TrimPrefix(taint.ToString(), "node.kubernetes.io/")
				if taint.TimeAdded != nil {
					text = "+" + text
				}
				taints = append(taints, text)
			}
			have = strings.Join(taints, " ")
		}
		if have != test.want {
			t.Errorf("%s, with %d: want %q, have %q", test.node, test.allowed, test.want, have)
		}
		if diff := cmp.Diff(newNode("a", test.node), node); diff != "" {
			t.Errorf("%s: the cached Node was changed:\n%s", test.node, diff)
		}
	}
}

func TestBetaLabelsFollow(t *testing.T) {
	node := newNode("a", "Ready=True")
	node.Labels = map[string]string{corev1.LabelOSStable: "linux", "beta.kubernetes.io/os": "windows", "beta.kubernetes.io/arch": "arm64"}
	want := map[string]string{corev1.LabelOSStable: "linux", "beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "arm64"}
	if diff := cmp.Diff(want, inStep(node, mayContinue, epoch).Labels); diff != "" {
		t.Error(diff)
	}
}

func TestSilenced(t *testing.T) {
	var have []string
	for _, c := range silenced(newNode("a", "Ready=False NetworkUnavailable=False DiskPressure=Unknown MemoryPressure=True"), at(9)).Status.Conditions {
		have = append(have, fmt.Sprintf("%s=%s %s, moved: %t", c.Type, c.Status, c.Reason, c.LastTransitionTime.Time.Equal(at(9))))
	}
	if diff := cmp.Diff([]string{
		"Ready=Unknown NodeStatusUnknown, moved: true", "NetworkUnavailable=False , moved: false", "DiskPressure=Unknown , moved: false",
		"MemoryPressure=Unknown NodeStatusUnknown, moved: true", "PIDPressure=Unknown NodeStatusNeverUpdated, moved: true",
	}, have); diff != "" {
		t.Error(diff)
	}
}
