package endpointslicemirroring

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	if text == "" {
		return nil
	}
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

// describe gives each slice as its ports and its addresses, of which an unready one ends in "?".
func describe(all []*discoveryv1.EndpointSlice) string {
	var lines []string
	for _, slice := range all {
		var words []string
		for _, port := range slice.Ports {
			words = append(words, fmt.Sprint(":", *port.Port))
		}
		for _, endpoint := range slice.Endpoints {
			words = append(words, endpoint.Addresses[0]+map[bool]string{false: "?"}[*endpoint.Conditions.Ready])
		}
		lines = append(lines, strings.Join(words, " "))
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

func TestWhyNotMirrored(t *testing.T) {
	for _, test := range []struct{ service, endpoints, want string }{
		{"{}", "{}", ""},
		{"{}", "metadata: {labels: {endpointslice.kubernetes.io/skip-mirror: 'false'}}", ""},
		{"{}", "metadata: {labels: {endpointslice.kubernetes.io/skip-mirror: 'true'}}", "have the label"},
		{"{}", "metadata: {annotations: {control-plane.alpha.kubernetes.io/leader: ''}}", "lock"},
		{"spec: {selector: {app: a}}", "{}", "selector"},
		{"", "{}", "no Service"},
		{"{}", "", "no Endpoints"},
	} {
		have := WhyNotMirrored(parse[corev1.Service](t, test.service), parse[corev1.Endpoints](t, test.endpoints))
		if (have == "") != (test.want == "") || !strings.Contains(have, test.want) {
			t.Errorf("%+v: have %q", test, have)
		}
	}
}

func TestNewMirror(t *testing.T) {
	const a, b, c, d, web = "{ip: 10.0.0.1}", "{ip: 10.0.0.2}", "{ip: 10.0.0.3}", "{ip: 10.0.0.4}", "ports: [{port: 80}]"
	subset := func(ready, unready, ports string) string {
		return fmt.Sprintf("{addresses: [%s], notReadyAddresses: [%s], %s},", ready, unready, ports)
	}
	for name, test := range map[string]struct {
		subsets, want    string
		invalid, dropped int
	}{
		"no placeholder":           {subsets: "", want: ""},
		"no ports":                 {subsets: subset(a, "", ""), want: "10.0.0.1"},
		"a slice for each family":  {subsets: subset(a+", {ip: 'FD00:0::1'}", b, web), want: ":80 10.0.0.1 10.0.0.2?, :80 fd00::1"},
		"equal ports are merged":   {subsets: subset(a, "", web) + subset(b, "", web), want: ":80 10.0.0.1 10.0.0.2"},
		"equal members are merged": {subsets: subset(a, "", web) + subset(a, "", "ports: [{port: 81}]"), want: ":80 :81 10.0.0.1"},
		"ports that overlap":       {subsets: subset(a, "", "ports: [{port: 80}, {port: 81}]") + subset(b, "", web), want: ":80 10.0.0.1 10.0.0.2, :81 10.0.0.1"},
		"both ready and unready":   {subsets: subset("", a, web) + subset(a, "", web), want: ":80 10.0.0.1?"},
		"ready ones come first":    {subsets: subset(b+","+c+","+d, a, web), want: ":80 10.0.0.2 10.0.0.3 10.0.0.4", dropped: 1},
		"no address":               {subsets: subset("{ip: oops},"+a, "", web), want: ":80 10.0.0.1", invalid: 1},
	} {
		endpoints := parse[corev1.Endpoints](t, "subsets: ["+test.subsets+"]")
		mirror := NewMirror(endpoints.Subsets, 3)
		if have := describe(plan(endpoints, mirror, nil).create); have != test.want || mirror.Invalid != test.invalid || mirror.Dropped != test.dropped {
			t.Errorf("%s: have %q, with %d invalid and %d dropped", name, have, mirror.Invalid, mirror.Dropped)
		}
	}
}

func TestPlan(t *testing.T) {
	const before = "{metadata: {name: db, uid: a}, subsets: [{addresses: [{ip: 10.0.0.1}, {ip: 10.0.0.2}], ports: [{port: 80}]}]}"
	for name, test := range map[string]struct {
		from, to               string
		copies                 int
		create, update, delete int
	}{
		"at rest":                {"", "", 1, 0, 0, 0},
		"another order":          {"{ip: 10.0.0.1}, {ip: 10.0.0.2}", "{ip: 10.0.0.2}, {ip: 10.0.0.1}", 1, 0, 0, 0},
		"kubectl's annotation":   {"uid: a", "uid: a, annotations: {kubectl.kubernetes.io/last-applied-configuration: a}", 1, 0, 0, 0},
		"another annotation":     {"uid: a", "uid: a, annotations: {a: b}", 1, 0, 1, 0},
		"a label":                {"uid: a", "uid: a, labels: {a: b}", 1, 0, 1, 0},
		"a host name":            {"ip: 10.0.0.1", "ip: 10.0.0.1, hostname: a", 1, 0, 1, 0},
		"made again":             {"uid: a", "uid: b", 1, 0, 1, 0},
		"another port":           {"80", "81", 1, 0, 1, 0},
		"another family":         {"{ip: 10.0.0.1}, {ip: 10.0.0.2}", "{ip: 'fd00::1'}", 1, 1, 0, 1},
		"a duplicate":            {"", "", 2, 0, 0, 1},
		"deleted by another":     {"", "", 0, 1, 0, 0},
		"the Endpoints will end": {"uid: a", "uid: a, deletionTimestamp: '2030-01-01T00:00:00Z'", 0, 0, 0, 0},
	} {
		old, edited := parse[corev1.Endpoints](t, before), parse[corev1.Endpoints](t, strings.Replace(before, test.from, test.to, 1))
		existing := slices.Repeat(plan(old, NewMirror(old.Subsets, 9), nil).create, test.copies)
		if w := plan(edited, NewMirror(edited.Subsets, 9), existing); len(w.create) != test.create || len(w.update) != test.update || len(w.delete) != test.delete {
			t.Errorf("%s: it creates %q, updates %q and deletes %q", name, describe(w.create), describe(w.update), describe(w.delete))
		}
	}
}
