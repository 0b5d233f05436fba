package noderepair

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// Explanation is what the controller's rules make of a Node that has no open record.
type Explanation struct {
	// Policy is the first that selects the Node, or nil.
	Policy *v1alpha1.NodeRepairPolicy
	// Trigger is why a repair is due at Trigger.Due, which may be still to come.
	// It is nil if the policy finds nothing wrong with the Node.
	Trigger *v1alpha1.Trigger
	// Obstacle is what would keep a repair from beginning, whatever the other Nodes do.
	Obstacle string
}

// Explain applies the policies to one Node.
func Explain(node *corev1.Node, sources []*v1alpha1.NodeRepairPolicy, now time.Time) Explanation {
	all := new(compiler).compile(sources)
	i := slices.IndexFunc(all, func(p *policy) bool { return p.selects(node) })
	if i < 0 {
		return Explanation{}
	}
	p := all[i]
	e := Explanation{Policy: p.NodeRepairPolicy, Obstacle: cmp.Or(all.disclaimer(p, node), p.halt()).message}
	d := desk{planner: &planner{overview: &overview{now: now}}, pool: &pool{policy: p}}
	found := d.pool.rules().extend(nil, nil, node, now)
	d.clock.now = now
	trigger, due := d.trigger(node, found)
	if next := d.clock.next; !due && !next.IsZero() {
		d.clock.now = next
		trigger, due = d.trigger(node, found)
	}
	if due {
		e.Trigger = &trigger
	}
	return e
}

// Stage is how far a record has got.
type Stage int

// The stages.
const (
	// Pending has done nothing.
	Pending Stage = iota
	// Reversible is under way, and has sent nothing to the provider.
	Reversible
	// PastUndoing is under way, and may have changed the machine or its group.
	PastUndoing
	Finished
)

// StageOf goes by the record alone, so a call that had no effect counts too.
func StageOf(repair *v1alpha1.NodeRepair) Stage {
	switch {
	case pending(repair):
		return Pending
	case finished(repair):
		return Finished
	case len(repair.Status.Calls) == 0:
		return Reversible
	}
	return PastUndoing
}

// IsHeld reports whether an unfinished repair waits for more than its own next step.
func IsHeld(repair *v1alpha1.NodeRepair) bool {
	reason := repair.Status.Reason
	return pending(repair) || needsPerson.Has(reason) || policyFaults.Has(reason) || reason == reasonPaused || reason == reasonDryRun
}

// MustLeave reports whether a drain has to remove a pod.
func MustLeave(pod *corev1.Pod) bool { return mustLeave(pod) }

// WithoutMarks returns a Node without the marks of records that no longer stand, or nil if it has none.
func WithoutMarks(node *corev1.Node, stands func(record string) bool) (clean *corev1.Node) {
	records := []string{node.Annotations[cordonedByAnnotation], node.Annotations[keptByAnnotation]}
	for _, taint := range node.Spec.Taints {
		records = append(records, taint.Value)
	}
	for _, record := range records {
		// People set the out-of-service taint too, with values of their own.
		if strings.HasPrefix(record, recordPrefix) && !stands(record) {
			clean = cmp.Or(unmarked(cmp.Or(clean, node), record), clean)
		}
	}
	return clean
}
