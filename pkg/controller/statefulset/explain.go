package statefulset

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/revisions"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// Explanation is what the controller's rules make of one StatefulSet. It has pods by name.
type Explanation struct {
	// Create and Delete are what the controller would do now.
	Create []WantedPod
	Delete []string
	// Missing counts the ordinals with no pod, and Surplus has the pods beyond the last ordinal.
	Missing int
	Surplus []string
	// Unavailable pods hold up the next step.
	Unavailable []string
	// Outdated pods have an old revision. Partitioned are those of them that the partition spares.
	Outdated, Partitioned []string
	// Blocker is outdated and not ready, and so holds up the rollout that would replace it.
	Blocker string
}

// WantedPod is a pod to create, with the claims that it needs.
type WantedPod struct {
	Name   string
	Claims []string
}

// Explain plans one step from the pods that a set controls. It takes the revisions from the status, which must
// describe the present generation.
func Explain(set *appsv1.StatefulSet, pods []*podcache.Pod, now time.Time) (e Explanation) {
	revision := func(name string) *revisions.Revision {
		return &revisions.Revision{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
	o := observed{set: workloadcache.CompactStatefulSet(set), update: revision(set.Status.UpdateRevision)}
	if o.current = o.update; set.Status.CurrentRevision != o.update.Name {
		o.current = revision(set.Status.CurrentRevision)
	}
	for _, pod := range pods {
		if hasMemberName(set, pod) {
			o.pods = append(o.pods, pod)
		}
	}

	d, p := plan(o, now), newPlanner(o, now)
	for _, created := range d.create {
		wanted := WantedPod{Name: podName(set, created.ordinal)}
		for _, template := range o.set.Spec.ClaimTemplates {
			wanted.Claims = append(wanted.Claims, claimName(template, wanted.Name))
		}
		e.Create = append(e.Create, wanted)
	}
	for _, pod := range d.delete {
		e.Delete = append(e.Delete, pod.Name)
	}
	if d.blocker != nil {
		e.Blocker = d.blocker.Name
	}
	e.Missing = p.end - p.start - len(p.members)
	for _, pod := range o.pods {
		if !p.available(pod) {
			e.Unavailable = append(e.Unavailable, pod.Name)
		}
		switch ordinal, _ := ordinalOf(set, pod); {
		case p.members[ordinal] == nil:
			e.Surplus = append(e.Surplus, pod.Name)
		case p.outdated(pod):
			if e.Outdated = append(e.Outdated, pod.Name); ordinal < p.partition() {
				e.Partitioned = append(e.Partitioned, pod.Name)
			}
		}
	}
	return e
}
