package noderepair

import (
	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// surge asks the group for one more machine, by taking the old one out of it.
func (s *step) surge() {
	replacement := &s.status.Replacement
	_, last := attempts(&s.status, v1alpha1.OperationDetach)
	switch {
	case s.status.Machine.DetachedAt != nil:
		s.startReplacementClock()
		s.enter(v1alpha1.PhaseAwaitingReplacement, "the machine is detached from its group")
		return
	case last == nil && s.cloud.Machine.State == Stopped:
		s.enter(v1alpha1.PhaseDraining, "the machine is off, so there is no surge")
		return
	case s.settling(v1alpha1.OperationDetach):
		return
	case last != nil && s.withdrawal().holds():
		s.wait(hold{reasonProviderCall, "waiting to be sure that Detach took no effect, before cancelling"})
		return
	case s.fitness() != sick:
		s.wait(stillRecovering)
		return
	case last != nil && s.pastReplacementDeadline():
		s.failReplacement("the machine could not be detached", last.Error)
		if s.spec.Settings.OnSurgeFailure == v1alpha1.SurgeFailureProceed {
			s.enter(v1alpha1.PhaseDraining, replacement.Failure.Message+"; going on without a surge")
			return
		}
	}
	if s.clearedToDisrupt() {
		if last == nil {
			s.startReplacementClock()
		}
		s.nodeMarks.taint = true
		s.intend(v1alpha1.OperationDetach)
	}
}

// awaitReplacement lets the drain begin once a new member has proved itself.
func (s *step) awaitReplacement() {
	replacement := &s.status.Replacement
	switch verdict := s.followReplacement(); {
	case verdict == proven:
		s.enter(v1alpha1.PhaseDraining, "the replacement, "+replacement.NodeName+", is healthy")
	case verdict == expected:
	case s.fitness() != sick:
		s.wait(hold{reasonSurgeFailed, "the Node is no longer unhealthy, so its machine is kept until the group has a healthy new member"})
	case verdict == unneeded:
		s.enter(v1alpha1.PhaseDraining, "the group's owner has made it smaller, so no replacement is due")
	case s.spec.Settings.OnSurgeFailure == v1alpha1.SurgeFailureProceed:
		s.enter(v1alpha1.PhaseDraining, replacement.Failure.Message+"; going on without one")
	default:
		s.wait(holdf(reasonSurgeFailed, "%s; the machine is kept until a healthy one comes", replacement.Failure.Message))
	}
}

// mayLoseMachine reports whether the cluster can do without the machine. It is
// asked on each step of a drain, since either Node's health can change.
func (s *step) mayLoseMachine() bool {
	if s.status.Machine.DetachedAt == nil {
		if s.fitness() != sick {
			s.wait(stillRecovering)
			return false
		}
		return true
	}
	replacement := &s.status.Replacement
	wasProven := replacement.HealthyAt != nil
	claimed := s.claim()
	excused := replacement.NotNeeded || replacement.Failure != nil && s.spec.Settings.OnSurgeFailure == v1alpha1.SurgeFailureProceed
	if replacement.HealthyAt != nil || excused && !s.stable(claimed) && s.fitness() == sick {
		return true
	}
	if wasProven {
		s.startReplacementClock()
	}
	s.enter(v1alpha1.PhaseAwaitingReplacement, "the drain needs a healthy replacement")
	return false
}
