package noderepair

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
)

// The reasons for which a repair waits.
const (
	reasonInvalidPolicy    = "InvalidPolicy"
	reasonProviderError    = "ProviderError"
	reasonPaused           = "Paused"
	reasonDryRun           = "DryRun"
	reasonStorm            = "Storm"
	reasonCoolingDown      = "CoolingDown"
	reasonStartupGrace     = "StartupGrace"
	reasonOutsideWindow    = "OutsideWindow"
	reasonConcurrencyLimit = "ConcurrencyLimit"
	reasonHourlyLimit      = "HourlyLimit"
	reasonBackoff          = "Backoff"
	reasonGroupStopped     = "GroupStopped"
	reasonControlPlane     = "ControlPlane"
	reasonUnmapped         = "Unmapped"
	reasonSharedMachine    = "SharedMachine"
	reasonBadAnnotation    = "BadAnnotation"
	reasonMachineBlocked   = "MachineBlocked"
	reasonRecovering       = "Recovering"
	reasonProviderCall     = "ProviderCall"
	reasonProviderRefused  = "ProviderRefused"
	reasonReplacement      = "Replacement"
	reasonSurgeFailed      = "SurgeFailed"
	reasonPods             = "Pods"
	reasonProtectedPod     = "ProtectedPod"
	reasonBlockingPod      = "BlockingPod"
	reasonDrainTimedOut    = "DrainTimedOut"
	reasonMachineEnding    = "MachineEnding"
	reasonMachineNotFound  = "MachineNotFound"
	reasonFencing          = "Fencing"
	reasonUnknownPhase     = "UnknownPhase"
)

// The reasons for which a repair ends. Skipped can also hold one that is past cancelling.
const (
	reasonReplaced          = "Replaced"
	reasonRemoved           = "Removed"
	reasonReplacementFailed = "ReplacementFailed"
	reasonRecovered         = "Recovered"
	reasonSkipped           = "Skipped"
	reasonOutOfScope        = "OutOfScope"
	reasonNodeGone          = "NodeGone"
	reasonDeleted           = "Deleted"
)

// needsPerson are the reasons of one record that time alone may never mend.
var needsPerson = sets.New(reasonControlPlane, reasonUnmapped, reasonSharedMachine, reasonBadAnnotation, reasonMachineBlocked, reasonSkipped,
	reasonProviderRefused, reasonSurgeFailed, reasonProtectedPod, reasonBlockingPod, reasonDrainTimedOut, reasonMachineNotFound)

// policyFaults are those that hold all of a policy's records.
var policyFaults = sets.New(reasonInvalidPolicy, reasonProviderError, reasonStorm, reasonGroupStopped)

// hold says why something does not go on. The zero value holds nothing. A message
// has no countdown, so that it is written once.
type hold struct {
	reason, message string
}

func holdf(reason, format string, args ...any) hold {
	return hold{reason, notice.Shorten(fmt.Sprintf(format, args...))}
}

func (h hold) holds() bool { return h.reason != "" }

// alarm gathers the deadlines that a plan meets, and keeps the next.
type alarm struct {
	now, next time.Time
}

// before reports whether the deadline is still to come, and if so wakes for it.
func (a *alarm) before(deadline time.Time) bool {
	if !a.now.Before(deadline) {
		return false
	}
	if a.next.IsZero() || deadline.Before(a.next) {
		a.next = deadline
	}
	return true
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// few joins the first items of a list that may be long.
func few(items []string) string {
	const most = 3
	if len(items) > most {
		return fmt.Sprintf("%s; and %d more", strings.Join(items[:most], "; "), len(items)-most)
	}
	return strings.Join(items, "; ")
}
