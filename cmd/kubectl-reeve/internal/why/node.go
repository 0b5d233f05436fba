package why

import (
	"cmp"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
)

func (q *inquiry) node(node *corev1.Node) (verdicts []Verdict, _ error) {
	if !q.sweeping || node.Spec.Unschedulable { // a sweep takes a cordon for a drain under way
		drain, err := q.drain(node)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, drain)
	}
	if node.DeletionTimestamp != nil {
		verdicts = append(verdicts, q.deletion(FindKind("node"), node).stuck())
	}
	repairs, err := q.repairsOf(node)
	// One that is being repaired is not stuck, however it is.
	if faults := q.health(node); len(faults) > 0 && (len(repairs) == 0 || repairs[0].Reason != "Repairing") {
		verdicts = append(
			verdicts,
			decide(
				because("Ready", "node/%s is ready", node.Name),
				because("Unfit", "node/%s cannot run pods", node.Name),
				faults,
			),
		)
	}
	verdicts = append(verdicts, repairs...)
	if err != nil {
		cause := unseen("the repairs of node/"+node.Name, err)
		cause.Reason = "RepairsUnseen"
		verdicts = append(verdicts, cause.fine())
	}
	if q.sweeping { // attachments speak for themselves
		return verdicts, nil
	}
	return append(verdicts, q.attachmentsOn(node)...), nil
}

// readyCondition returns the zero value if there is none.
func readyCondition(node *corev1.Node) corev1.NodeCondition {
	if i := slices.IndexFunc(
		node.Status.Conditions,
		func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady },
	); i >= 0 {
		return node.Status.Conditions[i]
	}
	return corev1.NodeCondition{}
}

// health says why a Node cannot run pods.
func (q *inquiry) health(node *corev1.Node) []Cause {
	if silence := q.silence(node); len(silence) > 0 {
		return []Cause{
			silence[0].try("kubectl delete node %s  # if the machine is gone for good; or else start its kubelet", node.Name),
		}
	}
	causes := q.noPodCIDR(node)
	if ready := readyCondition(node); ready.Status != corev1.ConditionTrue && !anyHolds(causes) {
		causes = append(
			[]Cause{
				because(
					"NodeNotReady",
					"node/%s is not ready (%s)",
					node.Name,
					cmp.Or(detail(ready.Reason, ready.Message), "its kubelet gives no reason"),
				).
					shared().
					try("kubectl describe node %s", node.Name),
			},
			causes...)
	}
	return causes
}

// silence has one cause if a Node's kubelet has stopped reporting, and otherwise none.
func (q *inquiry) silence(node *corev1.Node) []Cause {
	return q.once(
		memoKey{"silence", keyOf(node)},
		Cause{},
		func() Cause { return Cause{Causes: q.findSilence(node)} },
	).Causes
}

func (q *inquiry) findSilence(node *corev1.Node) []Cause {
	ready := readyCondition(node)
	since := ready.LastTransitionTime.Time
	if ready.Status != corev1.ConditionUnknown {
		// The Lease is a second opinion, for when the node lifecycle controller does not run.
		lease := q.heartbeat(node.Name)
		if lease == nil || lease.Spec.RenewTime == nil {
			return nil
		}
		// By the server's clock, since a machine's own may be wrong.
		since = lease.Spec.RenewTime.Time
		if entry := entryOf(lease, "f:spec", "f:renewTime"); entry != nil && entry.Time != nil {
			since = entry.Time.Time
		}
		silent := q.now().Sub(since)
		if silent <= time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second ||
			silent <= q.duration("node-monitor-grace-period") {
			return nil
		}
	}
	cause := because(
		"NodeDown",
		"the kubelet on node/%s has been silent for %s",
		node.Name,
		text.Span(since, q.now()),
	).shared()
	if slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService }) {
		return []Cause{
			cause.from(
				note("OutOfService", "it is tainted out of service, so its pods are deleted and its volumes detached by force"),
			),
		}
	}
	return []Cause{
		cause.try(
			"kubectl taint node %s %s=nodeshutdown:NoExecute  # frees its pods and volumes, and is safe only on a machine that is off",
			node.Name,
			corev1.TaintNodeOutOfService,
		),
	}
}

// heartbeat returns a Node's Lease, or nil if it has none or that cannot be read.
func (q *inquiry) heartbeat(node string) *coordinationv1.Lease {
	if !q.sweeping {
		lease, _ := leases.get(q, corev1.NamespaceNodeLease, node)
		return lease
	}
	byName, _ := filed(
		q,
		leases,
		"name",
		corev1.NamespaceNodeLease,
		func(lease *coordinationv1.Lease) []string { return []string{lease.Name} },
	)
	return cmp.Or(byName[node]...)
}

// noPodCIDR says nothing in a cluster whose network does without the Nodes' ranges.
func (q *inquiry) noPodCIDR(node *corev1.Node) []Cause {
	if len(node.Spec.PodCIDRs) > 0 || !q.switchedOn(stockflags.AllocateNodeCIDRs) {
		return nil
	}
	said := q.complaint(node, controllers.NodeIPAM, "CIDRNotAvailable", "CIDRAssignmentFailed")
	if said.Reason == "ControllerFailed" {
		said = said.try("kubectl delete node NODE  # one whose machine is gone, to free its range; or widen --cluster-cidr")
	}
	return []Cause{because("NoPodCIDR", "node/%s has no pod CIDR", node.Name).from(said)}
}
