package noderepair

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
	"github.com/reeve-k8s/reeve/pkg/internal/nodeinfo"
)

// fenceTime is how long Kubernetes gets to free a dead Node's pods and volumes.
const fenceTime = 2 * time.Minute

// fence frees what was on a machine that is confirmed gone.
func (s *step) fence() {
	if s.node == nil {
		s.enterVerifying("the Node is gone")
		return
	}
	if s.nodeTakenOver() {
		s.nodeMarks.release = true
		s.enterVerifying("the Node is left in place, since another machine's kubelet is using it")
		return
	}

	s.nodeMarks.fence = true
	taint := nodeinfo.Taint(s.node, corev1.TaintNodeOutOfService)
	switch {
	case taint == nil:
		s.wait(hold{reasonFencing, "marking the Node as out of service"})
	case (s.attachments > 0 || slices.ContainsFunc(s.pods, mustLeave)) && s.clock.before(cmp.Or(taint.TimeAdded, s.status.Machine.GoneAt).Add(fenceTime)):
		s.wait(hold{reasonFencing, "waiting for Kubernetes to free the Node's pods and volumes"})
	case s.node.DeletionTimestamp != nil:
		s.wait(holdf(reasonFencing, "waiting for the Node's finalizers: %s", few(s.node.Finalizers)))
	default:
		s.deleteNode = true
		s.wait(hold{reasonFencing, "deleting the Node"})
	}
}

func (s *step) enterVerifying(message string) {
	if s.status.Machine.DetachedAt == nil {
		s.startReplacementClock()
	}
	s.enter(v1alpha1.PhaseVerifying, message)
}

// owesReplacement reports whether the repair has yet to see its machine replaced.
func owesReplacement(status *v1alpha1.NodeRepairStatus) bool {
	return len(status.Calls) > 0 && status.InPlaceOf == "" && status.Replacement.HealthyAt == nil && !status.Replacement.NotNeeded
}

// verify ends the repair, once it knows how its replacement has fared.
func (s *step) verify() {
	replacement := &s.status.Replacement
	if owesReplacement(&s.status) {
		if s.cloudErr != nil {
			s.waitForProvider()
			return
		}
		switch s.followReplacement() {
		case expected:
			return
		case failed:
			s.finish(v1alpha1.PhaseFailed, holdf(reasonReplacementFailed, "the machine is gone, but %s", replacement.Failure.Message))
			return
		}
	}
	ending := hold{reasonRemoved, "the machine was ended by somebody else"}
	switch {
	case replacement.HealthyAt != nil:
		ending = hold{reasonReplaced, "replaced by " + replacement.NodeName}
	case replacement.NotNeeded:
		ending.message = "the machine is gone, and its group needs no other"
	case s.status.InPlaceOf != "":
		ending.message = "the machine is gone, and " + s.status.InPlaceOf + " waits for the next"
	}
	s.finish(v1alpha1.PhaseSucceeded, ending)
}
