package noderepair

import (
	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// awaitEnd waits for a machine that is on its way out, whoever sent it there.
func (s *step) awaitEnd() {
	if s.status.Phase != v1alpha1.PhaseTerminating {
		s.enter(v1alpha1.PhaseTerminating, "the machine is ending, though Reeve has not asked for that")
	}
	s.wait(holdf(reasonMachineEnding, "waiting for the machine to be gone: its state is %s", s.cloud.Machine.Detail))
}

// awaitTermination is for a machine that shows no sign of ending. Once the
// intent is stored there is no way back, but all that holds a first call holds
// a repeated one.
func (s *step) awaitTermination() {
	operation := v1alpha1.OperationTerminate
	if s.spec.Strategy == v1alpha1.Delegate {
		operation = v1alpha1.OperationDelegate
	}
	_, last := attempts(&s.status, operation)
	left := s.occupants()
	switch {
	case last == nil && operation == v1alpha1.OperationTerminate:
		s.enter(firstPhase(s.spec.Strategy), "the machine is not ending after all")
	case s.settling(operation):
	case operation == v1alpha1.OperationDelegate && s.fitness() != sick:
		s.wait(stillRecovering)
	case left.veto().holds():
		s.wait(left.veto())
	case s.clearedToDisrupt():
		s.intend(operation)
	}
}
