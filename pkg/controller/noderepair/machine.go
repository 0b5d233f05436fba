package noderepair

import (
	"cmp"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// obstacle says why a repair cannot begin on the machine.
func (s *step) obstacle() string {
	if machine := &s.cloud.Machine; !machine.State.alive() {
		return "the machine's state is " + cmp.Or(machine.Detail, string(machine.State))
	}
	return cmp.Or(s.machineHold(), s.membership()).message
}

// preflight is the first look at the machine. One that cannot be touched gives
// its place back, so that it holds up no other.
func (s *step) preflight() bool {
	obstacle := s.obstacle()
	if obstacle == "" {
		s.status.Machine = &v1alpha1.MachineStatus{Location: s.cloud.Location, Notes: s.cloud.Machine.Notes}
		if s.node != nil {
			s.status.Machine.SystemUUID = s.node.Status.NodeInfo.SystemUUID
		}
		return true
	}
	timeline := s.status.Timeline[:max(0, len(s.status.Timeline)-1)]
	s.status = v1alpha1.NodeRepairStatus{Phase: v1alpha1.PhasePending, Timeline: timeline, Obstacle: obstacle}
	s.wait(hold{reasonMachineBlocked, obstacle})
	s.nodeMarks.release = true
	return false
}

// recheck hands a record back to admission once its obstacle has gone.
func (s *step) recheck() {
	s.clock.before(s.now.Add(obstaclePoll))
	if obstacle := s.obstacle(); s.cloudErr == nil && (obstacle != "" || s.confirm()) {
		s.status.Obstacle = obstacle
	}
}

// followMachine records what the provider says, and reports whether the machine is still ours to act on.
func (s *step) followMachine() bool {
	machine, known := &s.cloud.Machine, s.status.Machine
	if doubt := s.doubtAbsence(); doubt.holds() {
		s.wait(doubt)
		return false
	}
	known.State = machine.Detail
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

// doubtAbsence accepts a machine's absence only from the place where it was seen,
// after minutes of reads that all agree, and with its kubelet silent.
func (s *step) doubtAbsence() hold {
	known := s.status.Machine
	since := known.NotFoundSince
	known.NotFoundSince = nil
	switch {
	case s.cloud.Location != known.Location:
		return holdf(reasonMachineNotFound, "the machine was seen in %s, but the provider now looks in %s", known.Location, s.cloud.Location)
	case s.cloud.Machine.State != NotFound:
		return hold{}
	case s.node != nil && kubeletAlive(s.node) && !s.nodeTakenOver():
		return hold{reasonMachineNotFound, "the provider does not find the machine, but its kubelet still reports"}
	case since == nil || since.Before(at(s.quietSince)):
		since = at(s.now)
	}
	if known.NotFoundSince = since; s.clock.before(since.Add(consistencyTime)) {
		return holdf(reasonMachineNotFound, "the provider does not find the machine, which counts as its end at %s", stamp(since.Add(consistencyTime)))
	}
	return hold{}
}

// nodeTakenOver reports whether a new machine has the old one's host name, and with that its Node object.
func (s *step) nodeTakenOver() bool {
	was, is := s.status.Machine.SystemUUID, s.node.Status.NodeInfo.SystemUUID
	return was != "" && is != "" && was != is
}

func (s *step) detached() bool {
	return s.cloud.Machine.Group == "" && s.cloud.Machine.DetachedBy == s.repair.UID
}
