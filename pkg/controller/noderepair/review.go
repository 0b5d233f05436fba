package noderepair

import (
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

var (
	registered = hold{reasonRecovered, "the machine has registered"}
	nodeGone   = hold{reasonNodeGone, "the Node was deleted"}
)

// withdrawal says why a pending record is to be cancelled.
func (d *desk) withdrawal(repair *v1alpha1.NodeRepair) hold {
	if repair.Spec.Trigger.Type == v1alpha1.TriggerNeverRegistered {
		if !d.inventory.known() {
			return hold{}
		}
		member := d.inventory.byID[repair.Spec.Machine]
		if member == nil || !member.State.alive() {
			return hold{reasonOutOfScope, "the machine has left its group"}
		}
		return d.unregisteredDisclaimer(member)
	}
	node := d.nodes.subject(repair)
	if node == nil {
		return nodeGone
	}
	if why := d.policies.disclaimer(d.policy, node); why.holds() {
		return why
	}
	if !asksForRepair(node) && judge(&repair.Spec, node, &d.clock) == recovered {
		return recovery(&repair.Spec)
	}
	return hold{}
}

func recovery(spec *v1alpha1.NodeRepairSpec) hold {
	if spec.Trigger.Type == v1alpha1.TriggerRepairNow {
		return hold{reasonRecovered, "the request was withdrawn"}
	}
	return hold{reasonRecovered, "the Node has recovered"}
}

// outdated reports whether a pending record would be written differently now.
func (d *desk) outdated(repair *v1alpha1.NodeRepair) bool {
	if d.policy.invalid != nil || !d.inventory.known() {
		return false
	}
	node, machine := d.nodes.subject(repair), d.inventory.byID[repair.Spec.Machine]
	if node != nil {
		machine, _ = d.inventory.locate(node.Spec.ProviderID)
	}
	// A request that cannot be read must not stand in the way of a condition.
	if repair.Spec.Trigger.Type == v1alpha1.TriggerRepairNow && !wantsRepairNow(node) {
		if trigger, _ := d.trigger(node, d.pool.suspects[node.Name]); trigger.Type == v1alpha1.TriggerCondition {
			return true
		}
	}
	was, now := &repair.Spec, d.specFor(node, machine, repair.Spec.Trigger)
	// A failed replacement stays one when the record that claimed it moves on.
	forgiven := was.FailedReplacement && !now.FailedReplacement && was.Strategy == v1alpha1.TerminateFirst && now.Strategy != v1alpha1.Delegate
	return repair.Name != nameFor(&now) || was.Machine != now.Machine || was.Group != now.Group || !equality.Semantic.DeepEqual(&was.Settings, &now.Settings) ||
		!forgiven && (was.Strategy != now.Strategy || was.FailedReplacement != now.FailedReplacement)
}
