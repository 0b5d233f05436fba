package noderepair

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

const (
	// finalizer is on a record for as long as its repair is under way.
	finalizer    = "reeve.dev/node-repair"
	policyLabel  = "reeve.dev/policy"
	recordPrefix = "repair-"
	// mostEntries bounds the lists that a flapping Node or a refusing provider would grow for ever.
	mostEntries = 40
)

// recordName is a hash of a machine's identity, so that creating the record is the lock.
func recordName(identity string) string {
	sum := sha256.Sum256([]byte(identity))
	return recordPrefix + hex.EncodeToString(sum[:8])
}

// nameFor goes by the Node if it has no machine.
func nameFor(spec *v1alpha1.NodeRepairSpec) string {
	return recordName(cmp.Or(spec.Machine, string(spec.NodeUID)))
}

func pending(repair *v1alpha1.NodeRepair) bool {
	return repair.Status.Phase == "" || repair.Status.Phase == v1alpha1.PhasePending
}

func finished(repair *v1alpha1.NodeRepair) bool { return final(repair.Status.Phase) }

func final(phase v1alpha1.Phase) bool {
	return phase == v1alpha1.PhaseSucceeded || phase == v1alpha1.PhaseFailed || phase == v1alpha1.PhaseCancelled
}

// underWay includes a phase that this release does not know.
func underWay(repair *v1alpha1.NodeRepair) bool { return !pending(repair) && !finished(repair) }

// takesSteps includes a pending record whose obstacle is being watched.
func takesSteps(repair *v1alpha1.NodeRepair) bool {
	return underWay(repair) || repair.Status.Phase == v1alpha1.PhasePending && repair.Status.Obstacle != ""
}

func hasFinalizer(repair *v1alpha1.NodeRepair) bool {
	return slices.Contains(repair.Finalizers, finalizer)
}

func subjectOf(repair *v1alpha1.NodeRepair) v1alpha1.NodeReference {
	if again := repair.Status.Reregistered; again != nil {
		return *again
	}
	return v1alpha1.NodeReference{Name: repair.Spec.NodeName, UID: repair.Spec.NodeUID}
}

// at is a time as the API server will store it.
func at(t time.Time) *metav1.Time { return &metav1.Time{Time: t.Truncate(time.Second)} }

// enter moves a status to a phase.
func enter(status *v1alpha1.NodeRepairStatus, phase v1alpha1.Phase, now time.Time, why hold) {
	status.Phase, status.Reason, status.Message = phase, why.reason, why.message
	status.Timeline = appendBounded(status.Timeline, v1alpha1.Transition{Phase: phase, Time: *at(now), Message: why.message})
	if final(phase) {
		status.FinishedAt, status.Replacement.KnownMembers = at(now), nil
	}
}

// appendBounded drops from the middle, since the beginning and the end tell the story.
func appendBounded[T any](entries []T, entry T) []T {
	if len(entries) >= mostEntries {
		entries = slices.Delete(entries, mostEntries/2, mostEntries/2+1)
	}
	return append(entries, entry)
}

// attempts returns how many calls of an operation are on record, and the last.
func attempts(status *v1alpha1.NodeRepairStatus, operation v1alpha1.Operation) (count int, last *v1alpha1.Call) {
	for i := range status.Calls {
		if status.Calls[i].Operation == operation {
			count, last = count+1, &status.Calls[i]
		}
	}
	return count, last
}

func firstPhase(strategy v1alpha1.Strategy) v1alpha1.Phase {
	switch strategy {
	case v1alpha1.TerminateFirst:
		return v1alpha1.PhaseDraining
	case v1alpha1.Delegate:
		return v1alpha1.PhaseTerminating
	}
	return v1alpha1.PhaseSurging
}
