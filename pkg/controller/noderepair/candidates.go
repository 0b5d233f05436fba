package noderepair

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
)

// recycleDelay keeps a cache that trails a cancellation from opening the record again at once.
const recycleDelay = 5 * time.Second

// proposeNodes opens a record for each Node that is due.
func (d *desk) proposeNodes() {
	for _, name := range slices.Sorted(maps.Keys(d.pool.suspects)) {
		node := d.nodes.nodes[name]
		if d.covered.Has(node.UID) || d.policies.disclaimer(d.policy, node).holds() {
			continue
		}
		trigger, due := d.trigger(node, d.pool.suspects[name])
		if !due {
			continue
		}
		machine, err := d.inventory.locate(node.Spec.ProviderID)
		if err != nil && d.inventory.err == nil && !d.inventory.taken.After(node.CreationTimestamp.Add(time.Second)) {
			d.surveys = append(d.surveys, d.policy.Name)
			continue
		}
		d.propose(node, d.specFor(node, machine, trigger))
	}
}

// trigger returns the condition that was due first, or else a person's request.
func (d *desk) trigger(node *corev1.Node, found stretches) (first v1alpha1.Trigger, due bool) {
	for i := range node.Status.Conditions {
		condition := &node.Status.Conditions[i]
		tolerance, matched := d.pool.rules().tolerance(condition)
		deadline := found[condition.Type].Add(tolerance)
		if !matched || d.clock.before(deadline) || due && !deadline.Before(first.Due.Time) {
			continue
		}
		first, due = v1alpha1.Trigger{
			Type: v1alpha1.TriggerCondition, Condition: condition.Type, Since: *at(found[condition.Type]), Due: *at(deadline),
			Cause:  notice.Shorten(fmt.Sprintf("%s=%s", condition.Type, condition.Status)),
			Detail: notice.Shorten(strings.Trim(condition.Reason+": "+condition.Message, ": ")),
		}, true
	}
	if !due && asksForRepair(node) {
		return v1alpha1.Trigger{Type: v1alpha1.TriggerRepairNow, Cause: string(v1alpha1.TriggerRepairNow), Since: *at(d.now), Due: *at(d.now)}, true
	}
	return first, due
}

// proposeUnregistered opens a record for each member that has had its time to become a Node.
func (d *desk) proposeUnregistered() {
	for _, id := range slices.Sorted(maps.Keys(d.inventory.absent)) {
		absent, member := d.inventory.absent[id], d.inventory.byID[id]
		due := absent.since.Add(d.policy.Spec.RegistrationTimeout.Value())
		if known := d.byName[recordName(id)]; absent.inspected == nil || absent.spared || d.clock.before(due) || known != nil && !finished(known) {
			continue
		}
		if d.unregisteredDisclaimer(member).holds() {
			continue
		}
		d.propose(nil, d.specFor(nil, member, v1alpha1.Trigger{
			Type: v1alpha1.TriggerNeverRegistered, Cause: string(v1alpha1.TriggerNeverRegistered), Since: *at(absent.since), Due: *at(due),
		}))
	}
}

func (d *desk) propose(node *corev1.Node, spec v1alpha1.NodeRepairSpec) {
	name := nameFor(&spec)
	if known := d.byName[name]; known != nil {
		ended := known.Status.FinishedAt
		if known.Status.Phase == v1alpha1.PhaseCancelled && (ended == nil || !d.clock.before(ended.Add(recycleDelay))) {
			d.discard(known)
		}
		return
	}
	repair := &v1alpha1.NodeRepair{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{policyLabel: d.policy.Name}}, Spec: spec}
	d.byName[name] = repair
	d.creations, d.repairs = append(d.creations, creation{repair, node}), append(d.repairs, repair)
}

// specFor pins a Node, a machine, or both.
func (d *desk) specFor(node *corev1.Node, machine *Machine, trigger v1alpha1.Trigger) v1alpha1.NodeRepairSpec {
	settings := &d.policy.Spec.RepairSettings
	spec := v1alpha1.NodeRepairSpec{Policy: d.policy.Name, Trigger: trigger, Settings: *settings, Strategy: v1alpha1.TerminateFirst}
	if node != nil {
		spec.NodeName, spec.NodeUID, spec.Zone, spec.ProviderID = node.Name, node.UID, zoneOf(node), node.Spec.ProviderID
	}
	if machine != nil {
		spec.Machine, spec.Group, spec.ProviderID = machine.ID, machine.Group, machine.ProviderID
		spec.FailedReplacement = node == nil || trigger.Type == v1alpha1.TriggerCondition && d.onProbation(machine.ID, trigger.Since.Time)
	}
	switch {
	case d.policy.Spec.ControlPlane == v1alpha1.ControlPlaneDelegate && d.controlPlane(node, machine):
		spec.Strategy = v1alpha1.Delegate
	case settings.Provider.AWS != nil && settings.Strategy != v1alpha1.TerminateFirst && !spec.FailedReplacement:
		spec.Strategy = v1alpha1.SurgeFirst
	}
	return spec
}

// onProbation reports whether a machine was, at that time, a replacement that had not proved stable.
func (d *desk) onProbation(machine string, when time.Time) bool {
	return slices.ContainsFunc(d.overview.repairs, func(other *v1alpha1.NodeRepair) bool {
		if other.Status.Replacement.Machine != machine {
			return false
		}
		began := cmp.Or(other.Status.Replacement.HealthyAt, other.Status.FinishedAt)
		return began == nil || when.Before(began.Add(d.policy.Spec.Backoff.StableAfter.Value()))
	})
}

// controlPlane judges a machine that has no Node by the rest of its group: it
// may have joined etcd all the same.
func (d *desk) controlPlane(node *corev1.Node, machine *Machine) bool {
	switch {
	case machine != nil && machine.ControlPlane:
		return true
	case node != nil:
		return isControlPlane(node)
	}
	return machine != nil && d.anyNodeOf(machine.Group, isControlPlane)
}

func (d *desk) anyNodeOf(group string, test func(*corev1.Node) bool) bool {
	return slices.ContainsFunc(d.inventory.groups[group].Members, func(member Machine) bool {
		return slices.ContainsFunc(d.nodes.nodesOf(member.ProviderID, d.inventory.identify), test)
	})
}

// unregisteredDisclaimer says why a member is not this policy's to end for want of a Node.
func (d *desk) unregisteredDisclaimer(member *Machine) hold {
	if len(d.nodes.nodesOf(member.ProviderID, d.inventory.identify)) > 0 {
		return registered
	}
	selected := d.anyNodeOf(member.Group, d.policy.selects)
	// Tags can match a bastion's group too, so unless a group is named, only its Nodes tie it to the policy.
	if aws := d.policy.Spec.Provider.AWS; !selected && (aws == nil || len(aws.Groups) == 0) {
		return hold{reasonOutOfScope, "the policy selects no Node of the machine's group"}
	}
	for _, other := range d.policies {
		theirs := d.inventories[other.Name]
		if other != d.policy && (d.anyNodeOf(member.Group, other.selects) || !selected && theirs.known() && theirs.byID[member.ID] != nil) {
			return holdf(reasonOutOfScope, "policy %s has the machine's group too", other.Name)
		}
	}
	return hold{}
}
