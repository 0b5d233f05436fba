package noderepair

import (
	"cmp"
	"reflect"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// withdrawal says why the repair is no longer wanted.
func (s *step) withdrawal() hold {
	switch {
	case s.repair.DeletionTimestamp != nil:
		return hold{reasonDeleted, "the record was deleted"}
	case s.policy == nil:
		return policyDeleted
	case !reflect.DeepEqual(&s.policy.Spec.Provider, &s.spec.Settings.Provider):
		return hold{reasonOutOfScope, "the policy's provider has changed"}
	case s.spec.Strategy == v1alpha1.Delegate && s.policy.Spec.ControlPlane != v1alpha1.ControlPlaneDelegate:
		return hold{reasonOutOfScope, "the policy no longer delegates control-plane machines"}
	case s.status.Machine != nil && s.cloud.Machine.State.alive() && s.membership().holds():
		return hold{reasonOutOfScope, s.membership().message}
	case s.node == nil && s.spec.NodeUID != "":
		return nodeGone
	case s.node == nil && len(s.twins) > 0:
		return registered
	case s.node == nil:
		return hold{}
	}
	if why := s.policies.disclaimer(s.policy, s.node); why.holds() || s.fitness() != recovered {
		return why
	}
	return recovery(s.spec)
}

// reversible reports whether the provider is certain to be as it was. A detach or
// a delegation that shows no effect when reads must have caught up did not happen,
// or a person has undone it.
func (s *step) reversible() bool {
	calls := s.status.Calls
	if len(calls) == 0 {
		return true
	}
	last := calls[len(calls)-1]
	return last.Operation != v1alpha1.OperationTerminate && s.status.Machine.DetachedAt == nil &&
		s.cloud.Machine.State.alive() && !s.detached() && !s.clock.before(last.Time.Add(consistencyTime))
}

// clearedToDisrupt reports whether a disruptive step may be taken now. It is
// never so on the word of a cache.
func (s *step) clearedToDisrupt() bool {
	if why := s.guard(); why.holds() {
		s.wait(why)
		return false
	}
	return s.confirm()
}

func (s *step) confirm() bool {
	s.needsConfirmation = !s.confirmed
	return s.confirmed
}

// guard says what holds every disruptive step, even of a repair that is past cancelling.
func (s *step) guard() hold {
	if s.status.Skipped {
		return skipHold
	}
	return cmp.Or(s.policyHold(), s.machineHold(), s.membership())
}

func (s *step) policyHold() hold {
	if p := s.policy; p != nil {
		switch halt := p.halt(); {
		case halt.holds():
			return halt
		case p.Spec.DryRun:
			return dryRunHold
		case p.inStorm():
			return stormHold
		}
	}
	switch {
	case s.storm != "":
		return holdf(reasonStorm, "held by the storm guard: %s", s.storm)
	case s.clock.before(s.quietSince.Add(s.spec.Settings.StartupGrace.Value())):
		return startupGraceHold
	}
	return hold{}
}

func (s *step) machineHold() hold {
	switch machine := &s.cloud.Machine; {
	case s.spec.Strategy != v1alpha1.Delegate && (machine.ControlPlane || s.node != nil && isControlPlane(s.node)):
		return controlPlaneHold
	case len(s.twins) > 0:
		return sharedMachine(s.twins[0].Name)
	case s.lookalike != "":
		return holdf(reasonSharedMachine, "Node %s has the machine's name or address, but not its providerID", s.lookalike)
	case machine.Obstacle != "":
		return holdf(reasonMachineBlocked, "%s", machine.Obstacle)
	}
	return hold{}
}

// membership holds a machine that somebody else has taken out of its group.
func (s *step) membership() hold {
	if s.cloud.Machine.Group == s.spec.Group || s.detached() {
		return hold{}
	}
	return holdf(reasonMachineBlocked, "the machine is no longer in group %s", s.spec.Group)
}
