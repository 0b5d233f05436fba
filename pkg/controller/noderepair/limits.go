package noderepair

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

var (
	dryRunHold       = hold{reasonDryRun, "this would go ahead now, but the policy is a dry run"}
	startupGraceHold = hold{reasonStartupGrace, "waiting out startupGrace, since Reeve has just gained leadership or the API server"}
	controlPlaneHold = hold{reasonControlPlane, "control-plane machines are only reported, since Reeve knows nothing of etcd's members"}
)

// consider admits a pending record, or shows what holds it.
func (d *desk) consider(repair *v1alpha1.NodeRepair) {
	lender := d.lender(repair)
	why := d.firstHold(repair, lender)
	if why.holds() {
		d.waiting[why.reason]++
		if repair.Status.Phase == "" || why != (hold{repair.Status.Reason, repair.Status.Message}) {
			held := d.draft(repair)
			held.Status.Reason, held.Status.Message = why.reason, why.message
			d.updates = append(d.updates, edit[v1alpha1.NodeRepair]{repair, held})
		}
		return
	}
	admitted := d.draft(repair)
	admitted.Status.AdmittedAt, admitted.Status.InPlaceOf = at(d.now), lender
	enter(&admitted.Status, firstPhase(repair.Spec.Strategy), d.now, hold{message: "admitted"})
	d.admissions = append(d.admissions, edit[v1alpha1.NodeRepair]{repair, admitted})
	d.repairs[slices.Index(d.repairs, repair)] = admitted
	d.delegating = d.delegating || repair.Spec.Strategy == v1alpha1.Delegate
	d.countAdmissions()
}

// firstHold puts what lasts longest first, so that a record names the thing to mend.
func (d *desk) firstHold(repair *v1alpha1.NodeRepair, lender string) hold {
	if why := d.unready(); why.holds() {
		// A new leader's first survey is not worth a write to each record.
		if d.inventory == nil && d.policy.invalid == nil && repair.Status.Reason != "" {
			return hold{repair.Status.Reason, repair.Status.Message}
		}
		return why
	}
	node := d.nodes.subject(repair)
	if why := cmp.Or(d.machineHold(repair), d.stopped(), d.backoffHold(repair.Spec.Group)); why.holds() {
		return why
	}
	if (node == nil || !wantsRepairNow(node)) && !windowOpen(d.policy.windows, &d.clock) {
		return outsideWindow
	}
	if repair.Spec.Strategy == v1alpha1.Delegate && d.delegating {
		return hold{reasonConcurrencyLimit, "another control-plane machine is being replaced"}
	}
	if why := d.paceHold(lender != ""); why.holds() {
		return why
	}
	if d.policy.Spec.DryRun {
		return dryRunHold
	}
	if d.clock.before(d.quietSince.Add(d.policy.Spec.StartupGrace.Value())) {
		return startupGraceHold
	}
	return hold{}
}

var outsideWindow = hold{reasonOutsideWindow, "waiting for one of the policy's windows"}

// unready says why the policy can repair nothing at all.
func (d *desk) unready() hold {
	switch {
	case d.policy.invalid != nil:
		return d.policy.halt()
	case d.inventory == nil:
		return hold{reasonProviderCall, "waiting for the first list of the policy's machines"}
	case d.inventory.err != nil:
		return holdf(reasonProviderError, "cannot list the policy's machines: %v", d.inventory.err)
	}
	return hold{}
}

func (d *desk) stopped() hold {
	if meta.IsStatusConditionTrue(d.status.Conditions, v1alpha1.PolicyStorm) {
		return cmp.Or(d.policy.halt(), stormHold)
	}
	return d.policy.halt()
}

// machineHold is what concerns this record alone.
func (d *desk) machineHold(repair *v1alpha1.NodeRepair) hold {
	spec, node, machine := &repair.Spec, d.nodes.subject(repair), d.inventory.byID[repair.Spec.Machine]
	if spec.Strategy != v1alpha1.Delegate && d.controlPlane(node, machine) {
		return controlPlaneHold
	}
	if machine == nil {
		_, err := d.inventory.locate(spec.ProviderID)
		return holdf(reasonUnmapped, "cannot tell which machine to replace: %v", err)
	}
	if twins := d.nodes.nodesOf(machine.ProviderID, d.inventory.identify); len(twins) > 1 {
		return sharedMachine(slices.DeleteFunc(twins, func(twin *corev1.Node) bool { return twin == node })[0].Name)
	}
	if obstacle := cmp.Or(machine.Obstacle, repair.Status.Obstacle); obstacle != "" {
		return holdf(reasonMachineBlocked, "%s", obstacle)
	}
	if judge(spec, node, &d.clock) == sick {
		return hold{}
	}
	if asksForRepair(node) {
		return holdf(reasonBadAnnotation, "%s must be true or false, not %q", v1alpha1.RepairNowAnnotation, node.Annotations[v1alpha1.RepairNowAnnotation])
	}
	return stillRecovering
}

func sharedMachine(other string) hold {
	return holdf(reasonSharedMachine, "Node %s seems to be on the same machine: delete the Node that is stale", other)
}

// lender returns the repair whose place a failed replacement's repair may share.
// Without that, one that waits for a replacement would block the only way to another.
func (d *desk) lender(repair *v1alpha1.NodeRepair) string {
	if !repair.Spec.FailedReplacement {
		return ""
	}
	for _, waiter := range d.repairs {
		if waiter.Status.Phase == v1alpha1.PhaseAwaitingReplacement && waiter.Status.Replacement.Machine == repair.Spec.Machine &&
			!slices.ContainsFunc(d.repairs, func(other *v1alpha1.NodeRepair) bool { return underWay(other) && other.Status.InPlaceOf == waiter.Name }) {
			return waiter.Name
		}
	}
	return ""
}

func (d *desk) paceHold(sharesPlace bool) hold {
	if limit := d.policy.Spec.MaxConcurrent; !sharesPlace && d.placesTaken >= int(limit) {
		return holdf(reasonConcurrencyLimit, "waiting for a repair to finish, as maxConcurrent is %d", limit)
	}
	if admissions, limit := d.status.Admissions, int(d.policy.Spec.MaxPerHour); len(admissions) >= limit {
		return holdf(reasonHourlyLimit, "waiting until %s, as maxPerHour is %d", stamp(admissions[len(admissions)-limit].Time.Add(time.Hour)), limit)
	}
	return hold{}
}

// countAdmissions counts from the records, and from the status for those that have been deleted.
func (d *desk) countAdmissions() {
	var admissions []v1alpha1.Admission
	count := func(admission v1alpha1.Admission) {
		if d.clock.before(admission.Time.Add(time.Hour)) {
			admissions = append(admissions, admission)
		}
	}
	present, repairing := sets.New[types.UID](), int32(0)
	d.placesTaken = 0
	for _, repair := range d.repairs {
		present.Insert(repair.UID)
		if admitted := repair.Status.AdmittedAt; admitted != nil {
			count(v1alpha1.Admission{Repair: repair.UID, Time: *admitted})
		}
		if underWay(repair) {
			repairing++
			if lender := d.byName[repair.Status.InPlaceOf]; lender == nil || !underWay(lender) {
				d.placesTaken++
			}
		}
	}
	for _, admission := range d.policy.Status.Admissions {
		if !present.Has(admission.Repair) {
			count(admission)
		}
	}
	slices.SortFunc(admissions, func(a, b v1alpha1.Admission) int {
		return cmp.Or(a.Time.Compare(b.Time.Time), strings.Compare(string(a.Repair), string(b.Repair)))
	})
	d.status.Admissions, d.status.Repairing = admissions, &repairing
}

// countStorm keeps the Storm condition, which repairs under way read too.
func (d *desk) countStorm() {
	guard, counted := &d.policy.Spec.StormGuard, d.pool.tally.withMissing(d.repairs, d.nodes)
	d.status.ObservedNodes, d.status.UnhealthyNodes = count32(d.pool.tally.all), count32(counted.unhealthy)
	if storm := counted.storm(guard); storm != "" {
		d.status.StormEndedAt = nil
		d.setCondition(v1alpha1.PolicyStorm, true, hold{reasonStorm, storm})
		return
	}
	if d.policy.inStorm() {
		d.status.StormEndedAt = cmp.Or(d.status.StormEndedAt, at(d.now))
		if lifts := d.status.StormEndedAt.Add(guard.Cooldown.Value()); d.clock.before(lifts) {
			d.setCondition(v1alpha1.PolicyStorm, true, holdf(reasonCoolingDown, "the failures are within the limits again, and the guard lifts at %s", stamp(lifts)))
			return
		}
	}
	d.status.StormEndedAt = nil
	d.setCondition(v1alpha1.PolicyStorm, false, hold{reason: "WithinLimits"})
}

func count32(n int) *int32 { return new(int32(n)) } //nolint:gosec // a count of objects
