package noderepair

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

const (
	// settleTime outlasts a call in flight. Until then a call may yet take effect.
	settleTime = time.Minute
	// consistencyTime is how long AWS says that its reads can trail a write.
	consistencyTime = 5 * time.Minute
	// obstacleRetry is the pause before a machine that could not be touched is tried again.
	obstacleRetry = 5 * time.Minute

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
	if why := s.withdrawal(); why.holds() && s.reversible() {
		s.finish(v1alpha1.PhaseCancelled, why)
		return
	}
	if s.cloudErr != nil {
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

// preflight is the first look at the machine. One that cannot be touched gives
// its place back, so that it holds up no other.
func (s *step) preflight() bool {
	machine := &s.cloud.Machine
	obstacle := cmp.Or(s.machineHold(), s.membership()).message
	if !machine.State.alive() {
		obstacle = "the machine's state is " + cmp.Or(machine.Detail, string(machine.State))
	}
	if obstacle == "" {
		s.status.Machine = &v1alpha1.MachineStatus{Location: s.cloud.Location, Notes: machine.Notes}
		s.status.Replacement.KnownMembers = digests(s.cloud.Group.Members)
		return true
	}
	timeline := s.status.Timeline[:max(0, len(s.status.Timeline)-1)]
	s.status = v1alpha1.NodeRepairStatus{Phase: v1alpha1.PhasePending, Timeline: timeline, RetryAfter: at(s.now.Add(obstacleRetry))}
	s.wait(holdf(reasonMachineBlocked, "%s", obstacle))
	s.nodeMarks.release = true
	return false
}

// followMachine records what the provider says, and reports whether the machine is still ours to act on.
func (s *step) followMachine() bool {
	machine, known := &s.cloud.Machine, s.status.Machine
	if s.cloud.Location != known.Location {
		s.wait(holdf(reasonMachineNotFound, "the machine was seen in %s, but the provider now looks in %s", known.Location, s.cloud.Location))
		return false
	}
	known.State = machine.Detail
	if machine.State != NotFound {
		known.NotFoundSince = nil
	} else if known.NotFoundSince = cmp.Or(known.NotFoundSince, at(s.now)); s.clock.before(known.NotFoundSince.Add(consistencyTime)) {
		s.wait(holdf(reasonMachineNotFound, "the provider does not find the machine, which counts as its end at %s", stamp(known.NotFoundSince.Add(consistencyTime))))
		return false
	}
	if s.detached() && known.DetachedAt == nil {
		known.DetachedAt = at(s.now)
	}

	switch {
	case machine.State == Ending:
		s.awaitEnd()
		return false
	case !machine.State.alive():
		known.GoneAt = at(s.now)
		s.closePods(nil)
		s.enter(v1alpha1.PhaseFencing, "the provider has confirmed that the machine is gone")
		return false
	case s.node == nil && len(s.twins) > 0 && len(s.status.Calls) > 0:
		// Its kubelet has registered again, so there are pods to look after.
		s.status.Reregistered, s.status.Drain.StartedAt = &v1alpha1.NodeReference{Name: s.twins[0].Name, UID: s.twins[0].UID}, nil
		return false
	}
	return true
}

func (s *step) detached() bool {
	return s.cloud.Machine.Group == "" && s.cloud.Machine.DetachedBy == s.repair.UID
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
