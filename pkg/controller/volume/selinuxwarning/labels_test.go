package selinuxwarning

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestConflicts(t *testing.T) {
	const low, both = "seLinuxOptions: {level: s0, type: a}", "SELinuxChangePolicy SELinuxLabel"
	label := func(security string, supported bool) corev1.SELinuxOptions {
		var spec corev1.PodSpec
		if err := yaml.UnmarshalStrict([]byte("{containers: [{volumeMounts: [{name: v}]}], securityContext: {"+security+"}}"), &spec); err != nil {
			t.Fatal(err)
		}
		return labelsOf(&spec).mountLabel("v", supported)
	}
	for other, want := range map[string]string{
		low:                                      "",
		"seLinuxOptions: {level: s0}":            "",
		"seLinuxOptions: {level: s1, type: a}":   "SELinuxLabel",
		"seLinuxOptions: {level: s0, type: b}":   "SELinuxLabel",
		"":                                       both,
		low + ", seLinuxChangePolicy: Recursive": both,
	} {
		var have []string
		for _, d := range differences(label(low, true), label(other, true)) {
			if have = append(have, d.property); d.otherValue != "" && strings.Contains(d.message(""), d.otherValue) {
				t.Errorf("Another namespace's value is in %q", d.message(""))
			}
		}
		if strings.Join(have, " ") != want || len(differences(label(low, false), label(other, false))) > 0 {
			t.Errorf("%s: want %q, have %q, and none without the driver's support", other, want, have)
		}
	}
}
