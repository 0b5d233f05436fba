package noderepair

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
	"github.com/reeve-k8s/reeve/pkg/internal/nodeinfo"
)

// census indexes Nodes by providerID and by policy, so that an event costs no
// scan. The Node handler keeps it: a queue would merge two events, and hide the
// brief recovery that ends a stretch of ill health.
//
// Its methods do not lock. Whoever shares one holds the mutex.
type census struct {
	sync.Mutex
	nodes  map[string]*corev1.Node
	byTail map[string][]string
	pools  []*pool
}

// pool is the Nodes of one policy.
type pool struct {
	policy *policy
	tally  tally
	// suspects match a condition now, or ask for a repair.
	suspects map[string]stretches
	// shared are also in another pool.
	shared sets.Set[string]
}

// stretches holds, for each condition that matches now, since when it has done so.
type stretches map[corev1.NodeConditionType]time.Time

func newCensus(nodes []*corev1.Node) *census {
	c := &census{nodes: make(map[string]*corev1.Node, len(nodes)), byTail: make(map[string][]string, len(nodes))}
	for _, node := range nodes {
		c.update(node.Name, node, time.Time{})
	}
	return c
}

func tail(providerID string) string { return providerID[strings.LastIndexByte(providerID, '/')+1:] }

// update records the latest version of a Node, which is nil once it is deleted.
func (c *census) update(name string, node *corev1.Node, now time.Time) {
	old := c.nodes[name]
	if old != nil {
		key := tail(old.Spec.ProviderID)
		if c.byTail[key] = slices.DeleteFunc(c.byTail[key], func(other string) bool { return other == name }); len(c.byTail[key]) == 0 {
			delete(c.byTail, key)
		}
		delete(c.nodes, name)
	}
	if node != nil {
		c.nodes[name] = node
		if key := tail(node.Spec.ProviderID); key != "" {
			c.byTail[key] = append(c.byTail[key], name)
		}
	}
	for _, pool := range c.pools {
		earlier := pool.suspects[name]
		pool.remove(old)
		if node != nil && pool.policy.selects(node) {
			pool.add(node, pool.rules().extend(earlier, old, node, now), c.contested(pool, node))
		}
	}
}

// follow makes the pools those of the policies. It scans only when a spec has changed.
func (c *census) follow(all policies, now time.Time) {
	if slices.EqualFunc(c.pools, all, func(pool *pool, p *policy) bool { return pool.policy.compiled == p.compiled }) {
		return
	}
	former := &census{pools: c.pools}
	c.pools = make([]*pool, len(all))
	for i, p := range all {
		c.pools[i] = &pool{policy: p, suspects: map[string]stretches{}, shared: sets.New[string]()}
	}
	for _, pool := range c.pools {
		var known map[string]stretches
		if was := former.pool(pool.policy.Name); was != nil && reflect.DeepEqual(was.rules(), pool.rules()) {
			known = was.suspects
		}
		for name, node := range c.nodes {
			if !pool.policy.selects(node) {
				continue
			}
			found := known[name]
			if found == nil {
				found = pool.rules().extend(nil, nil, node, now)
			}
			pool.add(node, found, c.contested(pool, node))
		}
	}
}

func (c *census) contested(own *pool, node *corev1.Node) bool {
	return slices.ContainsFunc(c.pools, func(other *pool) bool { return other != own && other.policy.selects(node) })
}

func (c *census) pool(policy string) *pool {
	if i := slices.IndexFunc(c.pools, func(p *pool) bool { return p.policy.Name == policy }); i >= 0 {
		return c.pools[i]
	}
	return nil
}

// subject returns the Node object that a repair is about, or nil.
func (c *census) subject(repair *v1alpha1.NodeRepair) *corev1.Node {
	reference := subjectOf(repair)
	if node := c.nodes[reference.Name]; node != nil && node.UID == reference.UID {
		return node
	}
	return nil
}

// identifier is Provider.Identify.
type identifier func(providerID string) (string, error)

// nodesOf returns the Nodes that have a machine's providerID. There should be one.
func (c *census) nodesOf(providerID string, identify identifier) []*corev1.Node {
	var nodes []*corev1.Node
	for _, name := range c.byTail[tail(providerID)] {
		if id, err := identify(c.nodes[name].Spec.ProviderID); err == nil && id == providerID {
			nodes = append(nodes, c.nodes[name])
		}
	}
	return nodes
}

// lookalike returns the name of a Node that may be on the machine although its
// providerID does not say so. It scans, so it is only for machines that are overdue.
func (c *census) lookalike(machine *Machine, identify identifier) string {
	first := ""
	for name, node := range c.nodes {
		if _, err := identify(node.Spec.ProviderID); (err != nil || machine.ProviderID == "") && goesBy(node, machine.Aliases) && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

func (p *pool) rules() healthRules { return p.policy.Spec.UnhealthyConditions }

func (p *pool) add(node *corev1.Node, found stretches, shared bool) {
	p.tally.add(zoneOf(node), len(found) > 0, 1)
	if len(found) > 0 || asksForRepair(node) {
		p.suspects[node.Name] = found
	}
	if shared {
		p.shared.Insert(node.Name)
	}
}

func (p *pool) remove(node *corev1.Node) {
	if node != nil && p.policy.selects(node) {
		p.tally.add(zoneOf(node), len(p.suspects[node.Name]) > 0, -1)
		delete(p.suspects, node.Name)
		p.shared.Delete(node.Name)
	}
}

// extend returns a Node's stretches, given those of its previous version.
func (rules healthRules) extend(earlier stretches, old, node *corev1.Node, now time.Time) stretches {
	var found stretches
	for i := range node.Status.Conditions {
		condition := &node.Status.Conditions[i]
		if _, matched := rules.tolerance(condition); !matched {
			continue
		}
		since := condition.LastTransitionTime.Time
		if since.IsZero() {
			since = now
		}
		if old != nil && old.UID == node.UID {
			since = rules.carryOver(earlier, nodeinfo.Condition(old, condition.Type), condition, since, now)
		}
		if found == nil {
			found = stretches{}
		}
		found[condition.Type] = since
	}
	return found
}

func (rules healthRules) carryOver(earlier stretches, was, condition *corev1.NodeCondition, since, now time.Time) time.Time {
	if was == nil {
		return since
	}
	sameStatus, sameTime := was.Status == condition.Status, was.LastTransitionTime.Equal(&condition.LastTransitionTime)
	// One status with a new time has been another between, in events that a relist skipped.
	if start, continued := earlier[condition.Type]; continued && (!sameStatus || sameTime) {
		return start
	}
	// A new reason has no transition time of its own.
	if _, matched := rules.tolerance(was); sameTime && !matched {
		return now
	}
	return since
}
