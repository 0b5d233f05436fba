package noderepair

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// mostPods bounds a record. It is twice what the largest Nodes hold.
const mostPods = 1000

// drain evicts, and asks for the machine's end once the pods have left or their time is up.
func (s *step) drain() {
	drain := &s.status.Drain
	// Time for which the drain is held is not time that the pods have had.
	if !s.mayLoseMachine() {
		drain.StartedAt = nil
		return
	}
	if why := s.guard(); why.holds() {
		drain.StartedAt = nil
		s.wait(why)
		return
	}
	if drain.StartedAt == nil && !s.confirm() {
		return
	}
	left := s.occupants()
	veto := left.veto()
	wasVetoed := s.status.Reason == reasonProtectedPod || s.status.Reason == reasonBlockingPod
	if drain.StartedAt == nil || wasVetoed && !veto.holds() {
		drain.StartedAt = at(s.now)
	}
	s.nodeMarks.taint, s.nodeMarks.cordon, s.evictions = true, true, left.evictable

	allTried := s.listPods(left.all)
	busy := len(left.all) > 0
	switch {
	case veto.holds():
		s.wait(veto)
	case busy && (!allTried || s.clock.before(s.drainDeadline())):
		s.wait(holdf(reasonPods, "waiting until %s for pods to leave: %s", stamp(s.drainDeadline()), s.describePods(&left)))
		if s.spec.Settings.Drain.OnTimeout != v1alpha1.DrainTimeoutHold && len(s.budgetsAtStake(left.all)) > 0 {
			s.overridesAt = s.drainDeadline()
		}
	case busy && s.spec.Settings.Drain.OnTimeout == v1alpha1.DrainTimeoutHold:
		s.wait(holdf(reasonDrainTimedOut, "the drain has timed out, and waits for a person: %s", s.describePods(&left)))
	case s.node != nil && !s.node.Spec.Unschedulable:
		// Pods were listed before the cordon, so one may have come since.
		s.wait(hold{reasonPods, "cordoning the Node"})
	case s.confirm():
		s.evictions = nil
		s.closePods(left.all)
		s.enter(v1alpha1.PhaseTerminating, drainSummary(drain))
		s.intend(v1alpha1.OperationTerminate)
	}
}

func (s *step) drainDeadline() time.Time {
	started, settings := s.status.Drain.StartedAt.Time, &s.spec.Settings.Drain
	if kubeletAlive(s.node) {
		return started.Add(settings.Timeout.Value())
	}
	return later(started, readiness(s.node).LastTransitionTime.Time).Add(settings.UnreachableTimeout.Value())
}

// listPods puts pods on the record before they are evicted, and reports whether all were there already.
func (s *step) listPods(present []*corev1.Pod) bool {
	drain, unlisted := &s.status.Drain, sets.New[types.UID]()
	for _, pod := range present {
		unlisted.Insert(pod.UID)
	}
	for i := range drain.Pods {
		entry := &drain.Pods[i]
		if entry.Outcome = v1alpha1.PodRemaining; !unlisted.Has(entry.UID) {
			entry.Outcome, entry.Refusal = v1alpha1.PodLeft, ""
		}
		unlisted.Delete(entry.UID)
	}
	listed := len(drain.Pods)
	for _, pod := range present {
		if unlisted.Has(pod.UID) && len(drain.Pods) < mostPods {
			drain.Pods = append(drain.Pods, v1alpha1.DrainedPod{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, Outcome: v1alpha1.PodRemaining})
		}
	}
	return len(drain.Pods) == listed
}

func drainedPod(drain *v1alpha1.DrainStatus, uid types.UID) *v1alpha1.DrainedPod {
	if i := slices.IndexFunc(drain.Pods, func(entry v1alpha1.DrainedPod) bool { return entry.UID == uid }); i >= 0 {
		return &drain.Pods[i]
	}
	return nil
}

func (s *step) describePods(left *occupants) string {
	var descriptions []string
	for _, pod := range left.evictable {
		description := podName(pod)
		if entry := drainedPod(&s.status.Drain, pod.UID); entry != nil && entry.Refusal != "" {
			description += " (" + entry.Refusal + ")"
		}
		descriptions = append(descriptions, description)
	}
	for _, pod := range left.terminating {
		descriptions = append(descriptions, podName(pod)+" (terminating)")
	}
	for _, pod := range left.unsafe {
		descriptions = append(descriptions, podName(pod)+" (not evicted, as it has no grace period and may still be running)")
	}
	return few(descriptions)
}

// closePods writes the post-mortem of the pods that end with the machine. Those
// in overridden count against their budgets, as it is Reeve that ends them.
func (s *step) closePods(overridden []*corev1.Pod) {
	drain := &s.status.Drain
	for i := range drain.Pods {
		if drain.Pods[i].Outcome == v1alpha1.PodRemaining {
			drain.Pods[i].Outcome = v1alpha1.PodEndedWithMachine
		}
	}
	drain.OverriddenBudgets = sets.List(s.budgetsAtStake(overridden).Insert(drain.OverriddenBudgets...))
}

// budgetsAtStake names the budgets over those of the pods that are not leaving already.
func (s *step) budgetsAtStake(pods []*corev1.Pod) sets.Set[string] {
	budgets := sets.New[string]()
	for _, pod := range pods {
		for _, budget := range budgetsOver(pod, s.budgets) {
			if pod.DeletionTimestamp == nil {
				budgets.Insert(budget.Namespace + "/" + budget.Name)
			}
		}
	}
	return budgets
}

func drainSummary(drain *v1alpha1.DrainStatus) string {
	switch {
	case len(drain.OverriddenBudgets) > 0:
		return "pods end with the machine, which overrides budgets: " + few(drain.OverriddenBudgets)
	case slices.ContainsFunc(drain.Pods, func(entry v1alpha1.DrainedPod) bool { return entry.Outcome == v1alpha1.PodEndedWithMachine }):
		return "some pods end with the machine"
	}
	return "no pod is left to evict"
}
