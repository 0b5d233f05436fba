package daemonset

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// verdicts holds how well each Node, by name, suits one generation of a set.
type verdicts map[string]verdict

type verdict struct {
	// nodeVersion is the resource version that was judged.
	nodeVersion string
	fit         fit
}

// update judges only the Nodes that have changed, and forgets those that are gone.
func (v verdicts) update(nodes []*corev1.Node, fitOf func(*corev1.Node) fit) {
	for _, node := range nodes {
		if known, found := v[node.Name]; !found || known.nodeVersion != node.ResourceVersion {
			v[node.Name] = verdict{nodeVersion: node.ResourceVersion, fit: fitOf(node)}
		}
	}
	if len(v) > len(nodes) {
		present := make(sets.Set[string], len(nodes))
		for _, node := range nodes {
			present.Insert(node.Name)
		}
		maps.DeleteFunc(v, func(name string, _ verdict) bool { return !present.Has(name) })
	}
}
