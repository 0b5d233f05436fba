package noderepair

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

// retention is how long a finished record is kept.
const retention = 7 * 24 * time.Hour

// overview is all that admission reads.
type overview struct {
	now time.Time
	// quietSince is when this leader began, or regained the API server.
	quietSince  time.Time
	policies    policies
	repairs     []*v1alpha1.NodeRepair
	inventories map[string]*inventory
	// nodes follows policies.
	nodes *census
}

// edit is a change of one object.
type edit[T any] struct {
	old, new *T
}

// creation is a new record, and the version of the Node that it rests on, if any.
type creation struct {
	repair *v1alpha1.NodeRepair
	node   *corev1.Node
}

// agenda is what admission wants done.
type agenda struct {
	statuses []edit[v1alpha1.NodeRepairPolicy]
	// admissions must be planned from live reads.
	admissions []edit[v1alpha1.NodeRepair]
	creations  []creation
	deletions  []*v1alpha1.NodeRepair
	updates    []edit[v1alpha1.NodeRepair]
	// surveys names the policies whose inventory is older than a Node that is due.
	surveys []string
	clock   alarm
	report  report
}

// planner works out an agenda.
type planner struct {
	*overview
	agenda
	byName map[string]*v1alpha1.NodeRepair
	// covered are the Nodes that need no new record.
	covered sets.Set[types.UID]
	// delegating is whether a control-plane machine is being replaced, under any policy.
	delegating bool
}

// planAdmission opens and closes records, and admits those that no limit holds.
func planAdmission(o *overview) *agenda {
	p := &planner{overview: o, byName: make(map[string]*v1alpha1.NodeRepair, len(o.repairs)), covered: sets.New[types.UID]()}
	p.clock.now = o.now
	desks := make(map[string]*desk, len(o.policies))
	for _, policy := range o.policies {
		desks[policy.Name] = &desk{planner: p, policy: policy, pool: o.nodes.pool(policy.Name), inventory: o.inventories[policy.Name]}
	}

	var queue []*v1alpha1.NodeRepair
	for _, repair := range o.repairs {
		p.index(repair)
		d := desks[repair.Spec.Policy]
		if pending(repair) {
			if !p.keepPending(d, repair) {
				continue
			}
			queue = append(queue, repair)
		}
		if d != nil {
			d.repairs = append(d.repairs, repair)
		}
	}
	for _, policy := range o.policies {
		desks[policy.Name].open()
	}
	slices.SortFunc(queue, func(a, b *v1alpha1.NodeRepair) int {
		return cmp.Or(a.Spec.Trigger.Since.Compare(b.Spec.Trigger.Since.Time), strings.Compare(a.Name, b.Name))
	})
	for _, repair := range queue {
		desks[repair.Spec.Policy].consider(repair)
	}
	for _, policy := range o.policies {
		desks[policy.Name].close()
	}
	return &p.agenda
}

func (p *planner) index(repair *v1alpha1.NodeRepair) {
	p.byName[repair.Name] = repair
	if repair.Status.Phase != v1alpha1.PhaseCancelled {
		p.covered.Insert(repair.Spec.NodeUID, subjectOf(repair).UID)
	}
	if underWay(repair) && repair.Spec.Strategy == v1alpha1.Delegate {
		p.delegating = true
	}
	if ended := repair.Status.FinishedAt; finished(repair) && ended != nil && !p.clock.before(ended.Add(retention)) {
		p.discard(repair)
	}
}

// keepPending cancels or discards a pending record that no longer stands.
func (p *planner) keepPending(d *desk, repair *v1alpha1.NodeRepair) bool {
	if repair.DeletionTimestamp != nil {
		return false
	}
	why := policyDeleted
	if d != nil {
		why = d.withdrawal(repair)
	}
	switch {
	case why.holds():
		cancelled := p.draft(repair)
		enter(&cancelled.Status, v1alpha1.PhaseCancelled, p.now, why)
		p.updates = append(p.updates, edit[v1alpha1.NodeRepair]{repair, cancelled})
		return false
	case d.outdated(repair):
		// It has done nothing, and its spec cannot change.
		p.discard(repair)
		return false
	}
	return true
}

func (p *planner) discard(repair *v1alpha1.NodeRepair) {
	if repair.DeletionTimestamp == nil && !hasFinalizer(repair) {
		p.deletions = append(p.deletions, repair)
	}
}

// draft returns a copy of a pending record whose timeline has begun.
func (p *planner) draft(repair *v1alpha1.NodeRepair) *v1alpha1.NodeRepair {
	draft := repair.DeepCopy()
	if draft.Status.Phase == "" {
		enter(&draft.Status, v1alpha1.PhasePending, repair.CreationTimestamp.Time, hold{message: repair.Spec.Trigger.Cause})
	}
	return draft
}

// desk is one policy's part of the plan.
type desk struct {
	*planner
	policy    *policy
	pool      *pool
	inventory *inventory
	// repairs are those that stand, new ones included.
	repairs []*v1alpha1.NodeRepair
	status  v1alpha1.NodeRepairPolicyStatus
	// placesTaken counts against maxConcurrent.
	placesTaken int
	// waiting counts the pending records by reason.
	waiting map[string]int
}

// open finds new work, and works out the policy's limits.
func (d *desk) open() {
	d.status, d.waiting = *d.policy.Status.DeepCopy(), map[string]int{}
	if d.policy.invalid == nil && d.inventory.known() {
		d.proposeNodes()
		d.proposeUnregistered()
	}
	d.countStorm()
	d.countAdmissions()
	d.countFailures()
}

func (d *desk) close() {
	d.describe()
	d.report = append(d.report, d.figures())
	// Until the first survey ends, the previous leader's status is the better one.
	if d.inventory == nil && d.policy.invalid == nil {
		return
	}
	if !equality.Semantic.DeepEqual(&d.status, &d.policy.Status) {
		described := new(*d.policy.NodeRepairPolicy)
		described.Status = d.status
		d.statuses = append(d.statuses, edit[v1alpha1.NodeRepairPolicy]{d.policy.NodeRepairPolicy, described})
	}
}
