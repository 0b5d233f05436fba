package noderepair

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// healthRules are a policy's unhealthy conditions.
type healthRules []v1alpha1.UnhealthyCondition

func sameWord[T ~string](typed, actual T) bool {
	return strings.EqualFold(strings.TrimSpace(string(typed)), string(actual))
}

// tolerance returns the shortest time for which a rule that matches tolerates the condition.
func (rules healthRules) tolerance(condition *corev1.NodeCondition) (shortest time.Duration, matched bool) {
	for i := range rules {
		rule := &rules[i]
		if rule.Status != condition.Status || !sameWord(rule.Type, condition.Type) {
			continue
		}
		if len(rule.Reasons) > 0 && !slices.ContainsFunc(rule.Reasons, func(reason string) bool { return sameWord(reason, condition.Reason) }) {
			continue
		}
		if !matched || rule.For.Value() < shortest {
			shortest, matched = rule.For.Value(), true
		}
	}
	return shortest, matched
}

// unhealthy reports whether a rule matches now, however briefly.
func (rules healthRules) unhealthy(node *corev1.Node) bool {
	for i := range node.Status.Conditions {
		if _, matched := rules.tolerance(&node.Status.Conditions[i]); matched {
			return true
		}
	}
	return false
}

// healthySince is when a Node that matches no rule last changed a condition that one reads.
func (rules healthRules) healthySince(node *corev1.Node) time.Time {
	var since time.Time
	for i := range node.Status.Conditions {
		condition := &node.Status.Conditions[i]
		if slices.ContainsFunc(rules, func(rule v1alpha1.UnhealthyCondition) bool { return sameWord(rule.Type, condition.Type) }) {
			since = later(since, condition.LastTransitionTime.Time)
		}
	}
	return since
}

// fitness is how a Node that has a record is doing.
type fitness int

const (
	sick fitness = iota
	// recovering is neither: no step may be taken, and the record stays.
	recovering
	recovered
)

// judge returns the fitness of a record's Node. A Node that does not exist is sick.
func judge(spec *v1alpha1.NodeRepairSpec, node *corev1.Node, clock *alarm) fitness {
	if node == nil || wantsRepairNow(node) {
		return sick
	}
	rules := healthRules(spec.Settings.UnhealthyConditions)
	for i := range node.Status.Conditions {
		condition := &node.Status.Conditions[i]
		// The record proves its own condition. Another has to last its own time.
		if tolerance, matched := rules.tolerance(condition); matched &&
			(condition.Type == spec.Trigger.Condition || !clock.before(condition.LastTransitionTime.Add(tolerance))) {
			return sick
		}
	}
	if spec.Trigger.Type == v1alpha1.TriggerRepairNow {
		return recovered
	}
	if rules.unhealthy(node) || clock.before(rules.healthySince(node).Add(spec.Settings.HealthyFor.Value())) {
		return recovering
	}
	return recovered
}

var stillRecovering = hold{reasonRecovering, "waiting to see whether the Node has recovered"}
