package statefulset

import (
	"maps"
	"slices"

	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// membership sorts a set's pods by their ordinals.
type membership struct {
	// The set wants the ordinals from start to below end.
	start, end int
	// members has the pods of those ordinals, and surplus the others, lowest first.
	members map[int]*podcache.Pod
	surplus []*podcache.Pod
}

func membershipOf(set *workloadcache.StatefulSet, pods []*podcache.Pod) membership {
	start := int(set.Spec.StartOrdinal)
	m := membership{start: start, end: start + int(set.Spec.Replicas), members: map[int]*podcache.Pod{}}
	for _, pod := range pods {
		ordinal, _ := ordinalOf(set, pod)
		m.members[ordinal] = pod
	}
	for _, ordinal := range slices.Sorted(maps.Keys(m.members)) {
		if !m.wants(ordinal) {
			m.surplus = append(m.surplus, m.members[ordinal])
			delete(m.members, ordinal)
		}
	}
	return m
}

func (m membership) wants(ordinal int) bool { return ordinal >= m.start && ordinal < m.end }
