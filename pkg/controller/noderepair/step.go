package noderepair

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

const (
	// settleTime outlasts a call in flight. Until then a call may yet take effect.
	settleTime = time.Minute
	// consistencyTime is how long AWS says that its reads can trail a write.
	consistencyTime = 5 * time.Minute
	// obstaclePoll is how often a machine that could not be touched is looked at again.
	obstaclePoll = 2 * time.Minute

	// A phase is polled often when it is young, and less as it ages.
	shortestPoll = time.Second
	longestPoll  = 15 * time.Second
)

// step is one move of a repair, planned from an observation and nothing else.
// Its parts are carried out in the order of these fields.
type step struct {
	*observation
	spec  *v1alpha1.NodeRepairSpec
	clock alarm

	// needsConfirmation voids the rest: the step must be planned again from a confirmed observation.
	needsConfirmation bool

	nodeMarks, spareMarks marks
	status                v1alpha1.NodeRepairStatus
	evictions             []*corev1.Pod
	// call is whether the last of status.Calls is to be sent.
	call       bool
	deleteNode bool

	// overridesAt is when the machine will end in spite of a budget, unless its pods leave. It is only reported.
	overridesAt time.Time
}

// knownPhase reports whether this release can carry a repair on.
func knownPhase(repair *v1alpha1.NodeRepair) bool {
	switch repair.Status.Phase {
	case v1alpha1.PhaseSurging, v1alpha1.PhaseAwaitingReplacement, v1alpha1.PhaseDraining, v1alpha1.PhaseTerminating, v1alpha1.PhaseVerifying:
		return true
	case v1alpha1.PhaseFencing:
		return repair.Status.Machine != nil && repair.Status.Machine.GoneAt != nil
	}
	return false
}

// planStep makes at most one change of phase.
func planStep(o *observation) *step {
	s := &step{observation: o, spec: &o.repair.Spec, status: *o.repair.Status.DeepCopy(), clock: alarm{now: o.now}}
	switch s.status.Phase {
	case v1alpha1.PhasePending:
		s.recheck()
		return s
	case v1alpha1.PhaseFencing:
		s.fence()
	case v1alpha1.PhaseVerifying:
		s.verify()
	default:
		s.advance()
	}
	age := time.Duration(0)
	if timeline := s.status.Timeline; len(timeline) > 0 {
		age = o.now.Sub(timeline[len(timeline)-1].Time.Time)
	}
	s.clock.before(o.now.Add(min(max(age.Truncate(time.Second), shortestPoll), longestPoll)))
	return s
}

// advance takes the steps that come before the machine is gone.
func (s *step) advance() {
	if s.node != nil {
		s.status.Skipped = veto(s.node).holds() // deleting the Node does not lift a veto
	}
	if why := s.withdrawal(); why.holds() && s.reversible() {
		s.finish(v1alpha1.PhaseCancelled, why)
		return
	}
	if s.cloudErr != nil {
		if s.status.Machine != nil {
			s.status.Machine.NotFoundSince = nil
		}
		s.waitForProvider()
		return
	}
	if s.status.Machine == nil && !s.preflight() || !s.followMachine() {
		return
	}
	switch s.status.Phase {
	case v1alpha1.PhaseSurging:
		s.surge()
	case v1alpha1.PhaseAwaitingReplacement:
		s.awaitReplacement()
	case v1alpha1.PhaseDraining:
		s.drain()
	case v1alpha1.PhaseTerminating:
		s.awaitTermination()
	}
}

func (s *step) fitness() fitness { return judge(s.spec, s.node, &s.clock) }

func (s *step) wait(why hold) { s.status.Reason, s.status.Message = why.reason, why.message }

func (s *step) waitForProvider() {
	s.wait(holdf(reasonProviderError, "cannot read the machine: %v", s.cloudErr))
}

func (s *step) enter(phase v1alpha1.Phase, message string) {
	enter(&s.status, phase, s.now, hold{message: message})
}

func (s *step) finish(phase v1alpha1.Phase, why hold) {
	enter(&s.status, phase, s.now, why)
	s.nodeMarks, s.spareMarks = marks{release: true}, marks{release: true}
}

// intend stores the intent to send an operation.
func (s *step) intend(operation v1alpha1.Operation) {
	if len(s.status.Calls) == 0 {
		s.status.Replacement.KnownMembers = digests(s.cloud.Group.Members)
	}
	s.status.Calls = appendBounded(s.status.Calls, v1alpha1.Call{Operation: operation, Time: *at(s.now), Seen: s.cloud.Machine.Detail})
	s.call = true
	s.wait(awaitingCall(&s.status.Calls[len(s.status.Calls)-1]))
}

// settling waits until the last call of an operation has had its time, which grows with each try.
func (s *step) settling(operation v1alpha1.Operation) bool {
	const mostSettleTimes = 10
	count, last := attempts(&s.status, operation)
	if last == nil || !s.clock.before(last.Time.Add(time.Duration(min(count, mostSettleTimes))*settleTime)) {
		return false
	}
	s.wait(awaitingCall(last))
	return true
}

func awaitingCall(call *v1alpha1.Call) hold {
	if call.Error != "" {
		return holdf(reasonProviderRefused, "%s failed, and will be sent again unless it has taken effect: %s", call.Operation, call.Error)
	}
	return holdf(reasonProviderCall, "waiting to see %s take effect", call.Operation)
}
