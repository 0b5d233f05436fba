package pvcprotection

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

func parse[T any](t *testing.T, documents ...string) *T {
	t.Helper()
	obj := new(T)
	for _, document := range documents {
		if err := yaml.UnmarshalStrict([]byte(document), obj); err != nil {
			t.Fatal(err)
		}
	}
	return obj
}

func TestPlan(t *testing.T) {
	const (
		claim     = "{metadata: {name: p-v, finalizers: [kubernetes.io/pvc-protection]}, status: {phase: Bound}}"
		deleted   = "metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}"
		owned     = "metadata: {ownerReferences: [{uid: p, controller: true}]}"
		unused    = "status: {conditions: [{type: Unused, status: 'True'}]}"
		used      = "status: {conditions: [{type: Unused, status: 'False'}]}"
		named     = "spec: {nodeName: a, volumes: [{name: v, persistentVolumeClaim: {claimName: p-v}}]}"
		ephemeral = "{metadata: {name: p, uid: p}, spec: {nodeName: a, volumes: [{name: v, ephemeral: {}}]}}"
		finished  = "status: {phase: Succeeded}"
		pending   = "spec: {nodeName: ''}"
	)
	for name, test := range map[string]struct {
		claim, pod []string
		want       step
	}{
		"no finalizer":               {[]string{"metadata: {finalizers: []}"}, nil, protect},
		"too late for one":           {[]string{"metadata: {finalizers: [other]}", deleted}, nil, nothing},
		"deleted, with no pod":       {[]string{deleted}, nil, release},
		"a finished pod holds it":    {[]string{deleted}, []string{named, finished}, nothing},
		"an unscheduled one doesn't": {[]string{deleted}, []string{named, pending}, release},
		"its owner holds it":         {[]string{deleted, owned}, []string{ephemeral}, nothing},
		"until it is shut down":      {[]string{deleted, owned}, []string{ephemeral, deleted, "metadata: {deletionGracePeriodSeconds: 0}"}, release},
		"another's ephemeral claim":  {[]string{deleted}, []string{ephemeral}, release},
		"bound, with no pod":         {nil, nil, markUnused},
		"not bound":                  {[]string{"status: {phase: Pending}"}, nil, nothing},
		"an unscheduled pod uses it": {[]string{unused}, []string{named, pending}, markUsed},
		"a finished one doesn't":     {[]string{used}, []string{named, finished}, markUnused},
		"still unused":               {[]string{unused}, nil, nothing},
		"still used":                 {[]string{used}, []string{named}, nothing},
	} {
		var pods []*podcache.Pod
		if test.pod != nil {
			pods = append(pods, podcache.Compact(parse[corev1.Pod](t, test.pod...), nil))
		}
		subject := parse[corev1.PersistentVolumeClaim](t, append([]string{claim}, test.claim...)...)
		if have := plan(subject, pods, true); have != test.want {
			t.Errorf("%s: want %q, have %q", name, test.want, have)
		}
		if have := plan(subject, pods, false); have == markUsed || have == markUnused {
			t.Errorf("%s, without the condition: %q", name, have)
		}
	}
}
