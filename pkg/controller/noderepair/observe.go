package noderepair

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// observation is all that one step of a repair reads. The record, the policies,
// the two Nodes and the pods always come from the API server. What concerns
// other Nodes and records comes from the caches, unless it is confirmed.
type observation struct {
	now, quietSince time.Time
	confirmed       bool

	repair   *v1alpha1.NodeRepair
	policies policies
	// policy is nil once it is deleted.
	policy *policy
	// node is the one under repair, and spare the claimed replacement's. Either may be nil.
	node, spare *corev1.Node

	cloud Inspection
	// cloudErr is why cloud is empty. It is never evidence of anything.
	cloudErr error

	// twins are the other Nodes that have the machine's providerID.
	twins []*corev1.Node
	// newcomers are the group's members that could be the replacement.
	newcomers []newcomer
	// lookalike and storm are looked for only in a confirmed observation.
	lookalike, storm string

	pods        []*corev1.Pod
	budgets     []*policyv1.PodDisruptionBudget
	attachments int
}

func (e *engine) observe(ctx context.Context, repair *v1alpha1.NodeRepair, confirm bool) (*observation, error) {
	o := &observation{repair: repair, confirmed: confirm}
	nodes, repairs := e.census, e.cluster.cachedRepairs
	// The slow reads come first, so that the Node is the freshest.
	if confirm {
		listed, err := e.cluster.listNodes(ctx)
		if err != nil {
			return nil, err
		}
		records, err := e.cluster.listRepairs(ctx)
		if err != nil {
			return nil, err
		}
		nodes, repairs = newCensus(listed), func() []*v1alpha1.NodeRepair { return records }
	}
	var identify identifier
	if needsProvider(repair) {
		o.cloud, identify, o.cloudErr = e.inspect(ctx, repair)
	}
	if err := e.observeCluster(ctx, o); err != nil {
		return nil, err
	}
	o.now, o.quietSince = e.clock.Now(), e.quietSince()
	if identify != nil {
		nodes.Lock()
		defer nodes.Unlock()
		o.relate(nodes, repairs(), identify)
	}
	return o, nil
}

func needsProvider(repair *v1alpha1.NodeRepair) bool {
	phase := repair.Status.Phase
	return phase != v1alpha1.PhaseFencing && (phase != v1alpha1.PhaseVerifying || owesReplacement(&repair.Status))
}

func (e *engine) inspect(ctx context.Context, repair *v1alpha1.NodeRepair) (Inspection, identifier, error) {
	ctx, cancel := context.WithTimeout(ctx, providerTimeout)
	defer cancel()
	provider, err := e.provider(ctx, repair.Spec.Settings.Provider)
	if err != nil {
		return Inspection{}, nil, err
	}
	detach := repair.Spec.Strategy == v1alpha1.SurgeFirst && (pending(repair) || repair.Status.Phase == v1alpha1.PhaseSurging)
	inspection, err := provider.Inspect(ctx, Target{Machine: repair.Spec.Machine, Group: repair.Spec.Group, Detach: detach})
	if err != nil {
		return Inspection{}, nil, err
	}
	return inspection, provider.Identify, nil
}

func (e *engine) observeCluster(ctx context.Context, o *observation) error {
	sources, err := e.cluster.listPolicies(ctx)
	if err != nil {
		return err
	}
	o.policies = e.compiler.compile(sources)
	o.policy = o.policies.named(o.repair.Spec.Policy)
	if name := o.repair.Status.Replacement.NodeName; name != "" {
		if o.spare, err = e.cluster.getNode(ctx, name); err != nil {
			return err
		}
	}
	subject := subjectOf(o.repair)
	if subject.Name == "" {
		return nil
	}
	node, err := e.cluster.getNode(ctx, subject.Name)
	if err != nil || node == nil || node.UID != subject.UID {
		return err
	}
	o.node = node

	switch o.repair.Status.Phase {
	case v1alpha1.PhaseDraining, v1alpha1.PhaseTerminating:
		if o.cloud.Machine.State.alive() {
			if o.pods, err = e.cluster.listPods(ctx, node.Name); err == nil && len(o.pods) > 0 {
				o.budgets, err = e.cluster.listBudgets(ctx, o.pods)
			}
		}
	case v1alpha1.PhaseFencing:
		if o.pods, err = e.cluster.listPods(ctx, node.Name); err == nil {
			o.attachments, err = e.cluster.countAttachments(ctx, node.Name)
		}
	}
	return err
}

// relate looks the machine and its group up among the other Nodes and records.
func (o *observation) relate(nodes *census, repairs []*v1alpha1.NodeRepair, identify identifier) {
	spec, subject := &o.repair.Spec, subjectOf(o.repair)
	providerID := spec.ProviderID
	if o.cloud.Machine.ProviderID != "" { // Cluster API sets it late
		providerID = o.cloud.Machine.ProviderID
	}
	o.twins = slices.DeleteFunc(nodes.nodesOf(providerID, identify), func(node *corev1.Node) bool { return node.UID == subject.UID })
	o.newcomers = findNewcomers(o.repair, &o.cloud.Group, repairs, func(member *Machine) []*corev1.Node { return nodes.nodesOf(member.ProviderID, identify) })
	if !o.confirmed {
		return
	}
	if o.node == nil {
		o.lookalike = nodes.lookalike(&o.cloud.Machine, identify)
	}

	// The policy's present limits hold, and the pinned ones once it is deleted.
	settings, selector := &spec.Settings, labels.Nothing()
	if o.policy != nil {
		settings, selector = &o.policy.Spec.RepairSettings, o.policy.selector
	} else if pinned, err := metav1.LabelSelectorAsSelector(&settings.NodeSelector); err == nil {
		selector = pinned
	}
	var counted tally
	for _, node := range nodes.nodes {
		if selector.Matches(labels.Set(node.Labels)) {
			counted.add(zoneOf(node), healthRules(settings.UnhealthyConditions).unhealthy(node), 1)
		}
	}
	own := slices.DeleteFunc(slices.Clone(repairs), func(other *v1alpha1.NodeRepair) bool { return other.Spec.Policy != spec.Policy })
	o.storm = counted.withMissing(own, nodes).storm(&settings.StormGuard)
}
