package statefulset

import (
	"cmp"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/pkg/internal/podcontrol"
	"github.com/reeve-k8s/reeve/pkg/internal/revisions"
	"github.com/reeve-k8s/reeve/staging/features"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

type observed struct {
	set  *workloadcache.StatefulSet
	pods []*podcache.Pod
	// claims are those of the pods, by name.
	claims map[string]*corev1.PersistentVolumeClaim
	// history is sorted. update is the revision of the template, and current the one that it replaces, or the same.
	history         []*revisions.Revision
	current, update *revisions.Revision
	collisions      int32
	// sawChange is whether this leader has seen the template change to update.
	sawChange bool
	release   *version.Version
	// delays are those of the ordinals that keep losing their pods.
	delays map[int]owned.Delay

	maxUnavailableGate features.State
}

type desired struct {
	// owners are changed first, since a claim must know its fate before its pod goes.
	owners []ownerChange
	create []newPod
	// lackClaims are Pending pods whose claims are made again.
	lackClaims []*podcache.Pod
	relabel    []*podcache.Pod
	delete     []*podcache.Pod
	// disrupts is whether one of those serves.
	disrupts bool
	// blocker holds up the rollout that would replace it. It is deleted if none of its containers has ever started.
	blocker *podcache.Pod
	notices []notice.Notice
	// recheckAfter is when the first delay ends.
	recheckAfter time.Duration
}

type newPod struct {
	ordinal  int
	revision *revisions.Revision
}

type ownerChange struct {
	claim  *corev1.PersistentVolumeClaim
	owners []metav1.OwnerReference
}

type planner struct {
	observed
	desired
	membership
	now     time.Time
	ordered bool
}

func newPlanner(o observed, now time.Time) *planner {
	return &planner{
		observed: o, membership: membershipOf(o.set, o.pods), now: now,
		ordered: o.set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement,
	}
}

func plan(o observed, now time.Time) desired {
	if o.set.DeletionTimestamp != nil {
		return desired{}
	}
	p := newPlanner(o, now)
	for _, ordinal := range slices.Sorted(maps.Keys(p.members)) {
		p.repair(p.members[ordinal])
	}
	// Each stage reports whether the next may begin.
	if p.recreate() && p.scaleUp() && p.scaleDown() {
		p.roll()
	}
	p.delete = p.delete[:min(len(p.delete), podcontrol.MaxPerSync)]
	return p.desired
}

// available is false for nil.
func (p *planner) available(pod *podcache.Pod) bool {
	if !serves(pod) {
		return false
	}
	available, _ := pod.Available(p.set.Spec.MinReadySeconds, p.now)
	return available
}

func serves(pod *podcache.Pod) bool {
	return pod != nil && pod.Ready && pod.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil
}

func (p *planner) remove(pod *podcache.Pod) {
	if pod.DeletionTimestamp == nil && !slices.Contains(p.delete, pod) {
		p.delete, p.disrupts = append(p.delete, pod), p.disrupts || serves(pod)
	}
}

func (p *planner) repair(pod *podcache.Pod) {
	if pod.Active() && pod.Labels[appsv1.StatefulSetPodNameLabel] != pod.Name {
		p.relabel = append(p.relabel, pod)
	}
	if !p.followRetention(pod, false) && pod.Active() && pod.Phase == corev1.PodPending {
		p.lackClaims = append(p.lackClaims, pod)
	}
}

// followRetention reports whether the pod has all its claims.
func (p *planner) followRetention(pod *podcache.Pod, surplus bool) (complete bool) {
	complete = true
	for _, template := range p.set.Spec.ClaimTemplates {
		claim := p.claims[claimName(template, pod.Name)]
		if claim == nil {
			complete = false
			continue
		}
		owners, contested := claimOwners(p.set, pod, surplus, claim)
		if contested {
			p.notices = append(p.notices, notice.Warning("ConflictingController",
				"The retention policy does not apply to claim "+claim.Name+", which has another controller"))
		}
		if !sameOwners(owners, claim.OwnerReferences) {
			p.owners = append(p.owners, ownerChange{claim: claim, owners: owners})
		}
	}
	return complete
}

// scaleUp makes the missing pods. The name is the lock on an identity, so an ended pod must be gone before it is replaced.
func (p *planner) scaleUp() bool {
	for ordinal := p.start; ordinal < p.end; ordinal++ {
		pod := p.members[ordinal]
		switch {
		case p.backsOff(ordinal): // meanwhile an ended pod stays, and shows why it ended
		case pod == nil:
			p.create = append(p.create, newPod{ordinal: ordinal, revision: p.revisionFor(ordinal)})
		case pod.Terminal():
			p.remove(pod)
		}
		if p.ordered && !p.available(pod) {
			p.noteBlocker(ordinal)
			return false
		} else if len(p.create) == podcontrol.MaxPerSync {
			return false
		}
	}
	return true
}

// backsOff reports whether an ordinal must still wait for its next pod.
func (p *planner) backsOff(ordinal int) bool {
	delay := p.delays[ordinal]
	if delay.Active {
		p.notices = append(p.notices, notice.Warning(ReasonPodsLost,
			"Pod "+podName(p.set, ordinal)+" keeps ending before it is ready, so its replacements are delayed"))
		p.recheckAfter = worker.Sooner(p.recheckAfter, cmp.Or(delay.Left, delay.RecheckAfter))
	}
	return delay.Left > 0
}

func (p *planner) scaleDown() bool {
	for _, pod := range p.surplus {
		p.followRetention(pod, true)
	}
	if !p.ordered || len(p.surplus) == 0 {
		for _, pod := range slices.Backward(p.surplus) {
			p.remove(pod)
		}
		return true
	}
	// An unavailable pod waits for lower ones to recover, since the set may need it for a quorum.
	highest, lower := p.surplus[len(p.surplus)-1], p.surplus[:len(p.surplus)-1]
	if p.available(highest) || !slices.ContainsFunc(lower, func(pod *podcache.Pod) bool { return !p.available(pod) }) {
		p.remove(highest)
	}
	return false
}

// deletable returns those of a plan's pods that may still go after some of its other writes have failed. A pod waits
// for its claims to get their owners. While a pod cannot be made, no other that is active is given up.
func deletable(
	set *workloadcache.StatefulSet, pods []*podcache.Pod, unchangedClaims sets.Set[string], createFailed bool,
) []*podcache.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *podcache.Pod) bool {
		return createFailed && !pod.Terminal() || slices.ContainsFunc(set.Spec.ClaimTemplates,
			func(template string) bool { return unchangedClaims.Has(claimName(template, pod.Name)) })
	})
}
