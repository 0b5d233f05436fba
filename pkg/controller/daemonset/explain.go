package daemonset

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// Explanation is what the controller's rules make of one DaemonSet.
type Explanation struct {
	// Status is what the set's should be.
	Status appsv1.DaemonSetStatus
	// Create names the Nodes that would get a pod now, and Delete the pods that would go.
	Create, Delete []string
	// Outdated names the pods that have an old template, and Misscheduled those on a Node that would get none.
	Outdated, Misscheduled []string
	// Excluded has the Nodes that get no pod, by the taint that keeps it off. Under "" are those that are not selected.
	Excluded map[string][]string
}

// Explain plans one step from the pods that a set controls. newest is its last revision, or nil.
// It knows of no back-off, so it has each pod that has ended replaced at once.
func Explain(
	set *appsv1.DaemonSet, newest *appsv1.ControllerRevision, nodes []*corev1.Node, pods []*podcache.Pod, now time.Time,
) Explanation {
	o := observed{set: workloadcache.CompactDaemonSet(set), nodes: nodes, pods: pods, verdicts: verdicts{}}
	if newest != nil {
		o.hash = newest.Labels[hashLabel]
	}
	placement := newPlacement(o.set.Spec.Placement)
	o.verdicts.update(nodes, placement.fitOf)

	d := plan(o, now)
	e := Explanation{Status: d.status, Create: d.create, Excluded: map[string][]string{}}
	for _, pod := range slices.Concat(d.misplaced, d.delete) {
		e.Delete = append(e.Delete, pod.Name)
	}
	p := planner{observed: o}
	for _, pod := range pods {
		if o.verdicts[nodeOf(pod)].fit != suitable {
			e.Misscheduled = append(e.Misscheduled, pod.Name)
		} else if !p.upToDate(pod) {
			e.Outdated = append(e.Outdated, pod.Name)
		}
	}
	for _, node := range nodes {
		if o.verdicts[node.Name].fit != suitable {
			taint := placement.obstacle(node)
			e.Excluded[taint] = append(e.Excluded[taint], node.Name)
		}
	}
	return e
}

// obstacle returns the first taint that alone makes a Node unsuitable, or "" if it is so without any.
func (p placement) obstacle(node *corev1.Node) string {
	trial := &corev1.Node{ObjectMeta: node.ObjectMeta}
	if p.fitOf(trial) != suitable {
		return ""
	}
	for _, taint := range node.Spec.Taints {
		if trial.Spec.Taints = []corev1.Taint{taint}; p.fitOf(trial) != suitable {
			return taint.ToString()
		}
	}
	return ""
}
