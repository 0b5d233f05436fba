package daemonset

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyChangedNodesAreJudgedAgain(t *testing.T) {
	v := verdicts{}
	for _, step := range []struct{ nodes, judged, known string }{
		{"a@1 b@2", "ab", "ab"},
		{"a@1 b@2", "", "ab"},
		{"a@3 b@2", "a", "ab"},
		{"a@3 c@4", "c", "ac"},
	} {
		var nodes []*corev1.Node
		for node := range strings.FieldsSeq(step.nodes) {
			name, version, _ := strings.Cut(node, "@")
			nodes = append(nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: version}})
		}
		judged := ""
		v.update(nodes, func(node *corev1.Node) fit { judged += node.Name; return suitable })
		if known := strings.Join(slices.Sorted(maps.Keys(v)), ""); judged != step.judged || known != step.known {
			t.Errorf("%+v: it judged %q, and knows %q", step, judged, known)
		}
	}
}
