package statefulset

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/revisions"
	"github.com/reeve-k8s/reeve/staging/features"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

var release137 = version.MajorMinor(1, 37)

func rolls(set *workloadcache.StatefulSet) bool {
	return set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType
}

func recreates(set *workloadcache.StatefulSet) bool {
	return set.Spec.UpdateStrategy.Type == appsv1.RecreateStatefulSetStrategyType
}

// maxUnavailable rounds down. The API server sets the field wherever the feature is on, unless it has no block to set it in.
func (o observed) maxUnavailable() (n int, honoured bool) {
	rolling := o.set.Spec.UpdateStrategy.RollingUpdate
	if rolling == nil {
		return 1, o.maxUnavailableGate == features.On
	}
	n, _ = intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, int(o.set.Spec.Replicas),
		false) // 0 if it is not set
	return max(n, 1), rolling.MaxUnavailable != nil && o.maxUnavailableGate != features.Off
}

// partition is the lowest ordinal that is updated.
func (p *planner) partition() int {
	rolling := ptr.Deref(p.set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	return p.start + int(ptr.Deref(rolling.Partition, 0))
}

// revisionFor says what a missing pod is made from.
func (p *planner) revisionFor(ordinal int) *revisions.Revision {
	boundary := p.partition()
	if rolls(p.set) && p.set.Spec.UpdateStrategy.RollingUpdate == nil {
		boundary = p.start + int(p.set.Status.CurrentReplicas)
	}
	if ordinal < boundary {
		return p.current
	}
	return p.update
}

// outdated is false for nil.
func (o observed) outdated(pod *podcache.Pod) bool {
	return pod != nil && revisionOf(pod) != o.update.Name
}

func (p *planner) noteBlocker(ordinal int) {
	pod := p.members[ordinal]
	if rolls(p.set) && p.outdated(pod) && pod.Active() && !pod.Ready && p.revisionFor(ordinal) == p.update {
		p.blocker = pod
	}
}

// recreate reports whether no outdated pod is left to wait for.
func (p *planner) recreate() bool {
	if !recreates(p.set) || !slices.ContainsFunc(p.pods, p.outdated) {
		return true
	}
	for _, pod := range p.surplus {
		p.followRetention(pod, true)
	}
	for _, pod := range p.pods {
		if p.outdated(pod) {
			p.remove(pod)
		}
	}
	return false
}

func (p *planner) roll() {
	if !rolls(p.set) {
		return
	}
	budget, honoured := p.maxUnavailable()
	if !honoured {
		p.rollOneByOne()
		return
	}
	unavailable, unready := p.countDown()
	for ordinal := p.end - 1; ordinal >= p.partition(); ordinal-- {
		switch pod := p.members[ordinal]; {
		case !p.outdated(pod):
			continue
		case !serves(pod):
		case !p.available(pod) && unready < budget:
			// It serves already. Were all such pods to go at once, two quick updates would take the whole set down.
			unready++
		case p.available(pod) && unavailable < budget:
			unavailable, unready = unavailable+1, unready+1
		default:
			continue
		}
		p.remove(p.members[ordinal])
	}
}

// countDown counts the ordinals with no available pod, and those of them with no ready one.
func (p *planner) countDown() (unavailable, unready int) {
	unavailable, unready = p.end-p.start, p.end-p.start
	for _, pod := range p.members {
		if p.available(pod) {
			unavailable--
		}
		if serves(pod) {
			unready--
		}
	}
	return unavailable, unready
}

// rollOneByOne is for a server without maxUnavailable. Only the pods above an outdated one hold it up.
func (p *planner) rollOneByOne() {
	for ordinal := p.end - 1; ordinal >= p.partition(); ordinal-- {
		if pod := p.members[ordinal]; p.outdated(pod) {
			p.remove(pod)
			return
		} else if !p.available(pod) {
			return
		}
	}
}
