package devicetainteviction

import (
	"fmt"
	"testing"
	"time"

	resourcev1 "k8s.io/api/resource/v1"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, document string) *T {
	t.Helper()
	obj := new(T)
	if err := yaml.UnmarshalStrict([]byte(document), obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

const taint = "{key: k, effect: NoExecute, timeAdded: '2020-01-01T00:00:00Z'}"

func TestWhenAPodGoes(t *testing.T) {
	slice := func(generation int, device, taints string) *resourcev1.ResourceSlice {
		return parse[resourcev1.ResourceSlice](t, fmt.Sprintf("spec: {pool: {generation: %d}, devices: [{name: %s, taints: [%s]}]}", generation, device, taints))
	}
	rule := func(selector string) []*resourcev1.DeviceTaintRule {
		return []*resourcev1.DeviceTaintRule{parse[resourcev1.DeviceTaintRule](t, "spec: {taint: "+taint+", deviceSelector: "+selector+"}")}
	}
	tainted := []*resourcev1.ResourceSlice{slice(1, "gpu", taint)}
	for name, test := range map[string]struct {
		pool              []*resourcev1.ResourceSlice
		rules             []*resourcev1.DeviceTaintRule
		tolerations, want string
	}{
		"at once":                 {pool: tainted, want: "0s"},
		"another device":          {pool: []*resourcev1.ResourceSlice{slice(1, "nic", taint)}, want: "never"},
		"another effect":          {pool: []*resourcev1.ResourceSlice{slice(1, "gpu", "{key: k, effect: NoSchedule}")}, want: "never"},
		"an older generation":     {pool: append(tainted[:1:1], slice(2, "nic", "")), want: "never"},
		"tolerated, any effect":   {pool: tainted, tolerations: "{operator: Exists}", want: "never"},
		"another key tolerated":   {pool: tainted, tolerations: "{key: x, operator: Exists}", want: "0s"},
		"the shortest toleration": {pool: tainted, tolerations: "{key: k, tolerationSeconds: 60}, {key: k, tolerationSeconds: 30}", want: "30s"},
		"no overflow":             {pool: tainted, tolerations: "{key: k, tolerationSeconds: 9223372036854775807}", want: "2562047h47m16s"},
		"no selector":             {rules: rule("null"), want: "never"},
		"an empty selector":       {rules: rule("{}"), want: "0s"},
		"this pool":               {rules: rule("{driver: d, pool: p}"), want: "0s"},
		"another driver's":        {rules: rule("{driver: e, device: gpu}"), want: "never"},
	} {
		device := parse[allocatedDevice](t, "{driver: d, pool: p, device: gpu, tolerations: ["+test.tolerations+"]}")
		have := "never"
		if causes := causesOn(device, test.pool, test.rules); len(causes) > 0 {
			have = earliest(causes).due.Sub(time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)).String()
		}
		if have != test.want {
			t.Errorf("%s: want %s, have %s", name, test.want, have)
		}
	}
}

func TestARulesCondition(t *testing.T) {
	const pending, completed = "{status: 'True', observedGeneration: 2", "{status: 'False', reason: Completed, observedGeneration: 2"
	for name, test := range map[string]struct {
		effect, last string
		tally        tally
		want         string
	}{
		"a preview":          {"None", "{observedGeneration: 1", tally{pods: 1}, "NoEffect"},
		"another effect":     {"NoSchedule", "{observedGeneration: 1", tally{pods: 1}, "OtherEffect"},
		"nothing to do":      {"NoExecute", "{status: 'True', observedGeneration: 1", tally{}, "NotStarted"},
		"a new pod":          {"NoExecute", completed, tally{pods: 1}, "PodsPendingEviction"},
		"progress":           {"NoExecute", pending, tally{pods: 1, progress: progress{evicted: 1}}, "PodsPendingEviction"},
		"another's progress": {"NoExecute", pending, tally{}, "Completed"},
		"a takeover":         {"NoExecute", completed, tally{}, ""},
		"one half-way":       {"NoExecute", pending, tally{pods: 7}, ""},
	} {
		rule := parse[resourcev1.DeviceTaintRule](t, fmt.Sprintf(
			"{metadata: {generation: 2}, spec: {taint: {effect: %s}}, status: {conditions: [%s, type: EvictionInProgress}]}}", test.effect, test.last))
		if next, news := conditionOf(rule, test.tally); news != (test.want != "") || news && next.Reason != test.want {
			t.Errorf("%s: want %q, have %v, which is news: %t", name, test.want, next, news)
		}
	}
}
