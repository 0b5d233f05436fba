package noderepair

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// describe sets the policy's conditions, other than Storm.
func (d *desk) describe() {
	d.status.ObservedGeneration = d.policy.Generation
	unready := d.unready()
	d.setCondition(v1alpha1.PolicyReady, !unready.holds(), cmp.Or(unready, hold{reason: "Ready"}))
	held := cmp.Or(unready, d.policyHold())
	d.setCondition(v1alpha1.PolicyAdmitting, !held.holds(), cmp.Or(held, hold{reason: "Admitting"}))

	overlap := hold{reason: "NoOverlap"}
	if shared := d.pool.shared; len(shared) > 0 {
		first := d.nodes.nodes[slices.Min(shared.UnsortedList())]
		other := d.policies[slices.IndexFunc(d.policies, func(other *policy) bool { return other != d.policy && other.selects(first) })]
		overlap = holdf("SharedNodes", "policy %s also selects Nodes, which neither repairs: %s", other.Name, few(sets.List(shared)))
	}
	d.setCondition(v1alpha1.PolicyOverlap, len(d.pool.shared) > 0, overlap)

	concern := d.concern()
	d.setCondition(v1alpha1.PolicyAttention, concern.holds(), cmp.Or(concern, hold{reason: "None"}))
}

// policyHold is what would hold any record of the policy.
func (d *desk) policyHold() hold {
	if stopped := d.stopped(); stopped == stormHold {
		return hold{reasonStorm, meta.FindStatusCondition(d.status.Conditions, v1alpha1.PolicyStorm).Message}
	} else if stopped.holds() {
		return stopped
	}
	switch paced := d.paceHold(false); {
	case d.policy.Spec.DryRun:
		return hold{reasonDryRun, "the policy is a dry run"}
	case !windowOpen(d.policy.windows, &d.clock):
		return outsideWindow
	case paced.holds():
		return paced
	case d.waiting[reasonStartupGrace] > 0: // otherwise each restart would write twice to each policy
		return startupGraceHold
	}
	return hold{}
}

// concern gathers what only a person can mend.
func (d *desk) concern() hold {
	var reason string
	var messages []string
	note := func(h hold) { reason, messages = cmp.Or(reason, h.reason), append(messages, h.message) }
	for _, group := range d.status.Groups {
		if group.Stopped {
			note(d.backoffHold(group.Name))
		}
	}
	if d.inventory.known() {
		for _, machine := range d.inventory.Detached {
			if repair := d.byName[recordName(machine.ID)]; repair == nil || repair.UID != machine.DetachedBy || repair.Status.Phase == v1alpha1.PhaseCancelled {
				note(hold{"StrayMachine", fmt.Sprintf("%s was detached by a repair that is no more: end it, or attach it again", machine.ID)})
			}
		}
		for _, warning := range d.inventory.Warnings {
			note(hold{"ProviderWarning", warning})
		}
	}
	stuck := slices.DeleteFunc(slices.Clone(d.repairs), func(repair *v1alpha1.NodeRepair) bool {
		return finished(repair) || !needsPerson.Has(repair.Status.Reason)
	})
	slices.SortFunc(stuck, func(a, b *v1alpha1.NodeRepair) int { return cmp.Compare(a.Name, b.Name) })
	for _, repair := range stuck {
		note(hold{"RepairHeld", fmt.Sprintf("%s is held: %s", repair.Name, repair.Status.Reason)})
	}
	return holdf(reason, "%s", few(messages))
}

func (d *desk) setCondition(conditionType string, value bool, why hold) {
	status := metav1.ConditionFalse
	if value {
		status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&d.status.Conditions, metav1.Condition{
		Type: conditionType, Status: status, Reason: why.reason, Message: why.message,
		ObservedGeneration: d.policy.Generation, LastTransitionTime: *at(d.now),
	})
}
