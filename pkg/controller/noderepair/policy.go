package noderepair

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// policy is a policy with its spec compiled.
type policy struct {
	*v1alpha1.NodeRepairPolicy
	*compiled
}

// compiled is shared by all versions of a policy that have one spec.
type compiled struct {
	uid        types.UID
	generation int64

	selector labels.Selector
	windows  []window
	// invalid is what the schema could not tell.
	invalid error
}

func compile(source *v1alpha1.NodeRepairPolicy) *compiled {
	c := &compiled{uid: source.UID, generation: source.Generation}
	c.windows, c.invalid = parseWindows(source.Spec.Windows)
	var err error
	if c.selector, err = metav1.LabelSelectorAsSelector(&source.Spec.NodeSelector); err != nil {
		c.selector, c.invalid = labels.Nothing(), fmt.Errorf("spec.nodeSelector: %w", err)
	}
	return c
}

// compiler remembers the last policies that it compiled.
type compiler struct {
	mu   sync.Mutex
	last policies
}

func (c *compiler) compile(sources []*v1alpha1.NodeRepairPolicy) policies {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := make(policies, len(sources))
	for i, source := range sources {
		if known := c.last.named(source.Name); known != nil && known.uid == source.UID && known.generation == source.Generation {
			all[i] = &policy{source, known.compiled}
		} else {
			all[i] = &policy{source, compile(source)}
		}
	}
	slices.SortFunc(all, func(a, b *policy) int { return strings.Compare(a.Name, b.Name) })
	c.last = all
	return all
}

func (p *policy) selects(node *corev1.Node) bool { return p.selector.Matches(labels.Set(node.Labels)) }

// halt says why the policy's owner has stopped all disruption, on purpose or not.
func (p *policy) halt() hold {
	switch {
	case p.invalid != nil:
		return holdf(reasonInvalidPolicy, "the policy is invalid: %v", p.invalid)
	case p.Spec.Paused:
		return hold{reasonPaused, "the policy is paused"}
	}
	return hold{}
}

func (p *policy) inStorm() bool {
	return meta.IsStatusConditionTrue(p.Status.Conditions, v1alpha1.PolicyStorm)
}

// policies are all that the cluster has, by name.
type policies []*policy

func (all policies) named(name string) *policy {
	if i := slices.IndexFunc(all, func(p *policy) bool { return p.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

var policyDeleted = hold{reasonDeleted, "the policy was deleted"}

// disclaimer says why the Node is not p's to repair.
func (all policies) disclaimer(p *policy, node *corev1.Node) hold {
	if exempt := exemption(node); exempt.holds() {
		return exempt
	}
	if p.invalid == nil && !p.selects(node) {
		return hold{reasonOutOfScope, "the policy no longer selects the Node"}
	}
	for _, other := range all {
		if other != p && other.selects(node) {
			return holdf(reasonOutOfScope, "policy %s selects the Node too", other.Name)
		}
	}
	return hold{}
}
