package daemonset

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/pkg/internal/revisions"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

const (
	hashLabel = appsv1.DefaultDaemonSetUniqueLabelKey
	// maxPerSync is for creates, and again for deletes.
	maxPerSync = 250
)

type observed struct {
	set   *workloadcache.DaemonSet
	nodes []*corev1.Node
	pods  []*podcache.Pod
	// hash is that of the current revision. older are the other revisions, oldest first.
	hash     string
	older    []*revisions.Revision
	backoffs map[string]backoff
	verdicts verdicts
}

type desired struct {
	// create names Nodes. Those that have no pod come first.
	create []string
	delete []*podcache.Pod
	// ended pods are deleted too, and start a back-off. misplaced ones go only once their Node has been read live.
	ended, misplaced []*podcache.Pod
	status           appsv1.DaemonSetStatus
	expired          []*revisions.Revision
	recheckAfter     time.Duration
}

// slot is a Node that may keep a pod, with the active pods that it keeps.
type slot struct {
	node string
	fit  fit
	// Without surge, at most one is set.
	updated, outdated *podcache.Pod
	// failed is set if an updated pod has ended, and is still there.
	failed bool
}

type planner struct {
	observed
	desired
	now    time.Time
	surges bool
}

func plan(o observed, now time.Time) desired {
	p := &planner{observed: o, now: now, surges: limit(o.set, surgeOf, 1) > 0}
	p.status = appsv1.DaemonSetStatus{
		ObservedGeneration: o.set.Generation,
		CollisionCount:     o.set.Status.CollisionCount,
		Conditions:         o.set.Status.Conditions,
	}
	byNode := map[string][]*podcache.Pod{}
	for _, pod := range o.pods {
		// A terminating pod holds its Node's ports and files until its containers have stopped.
		if node := nodeOf(pod); node != "" && (pod.DeletionTimestamp == nil || !pod.Terminal()) {
			byNode[node] = append(byNode[node], pod)
		}
	}

	var slots []slot
	for _, node := range o.nodes {
		pods, fit := byNode[node.Name], o.verdicts[node.Name].fit
		delete(byNode, node.Name)
		slices.SortFunc(pods, keptFirst)
		p.count(fit, pods)
		if fit == unfit {
			p.misplace(pods, func(*podcache.Pod) bool { return true })
		} else if fit == suitable || len(pods) > 0 {
			slots = append(slots, p.fill(node, fit, pods))
		}
	}
	for _, pods := range byNode { // the pod garbage collector deletes the bound pods of a Node that is gone
		p.misplace(pods, func(pod *podcache.Pod) bool { return pod.NodeName == "" })
	}
	p.status.NumberUnavailable = p.status.DesiredNumberScheduled - p.status.NumberAvailable

	slices.SortFunc(slots, func(a, b slot) int { return cmp.Compare(a.node, b.node) })
	if p.surges {
		p.rollWithSurge(slots)
	} else if o.set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		p.rollInPlace(slots)
	}
	p.expired = expired(o)
	return p.capped()
}

// keptFirst puts a bound pod first, and then the oldest.
func keptFirst(a, b *podcache.Pod) int {
	return cmp.Or(cmp.Compare(b.NodeName, a.NodeName), a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		cmp.Compare(a.Name, b.Name))
}

func (p *planner) misplace(pods []*podcache.Pod, goes func(*podcache.Pod) bool) {
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil && goes(pod) {
			p.misplaced = append(p.misplaced, pod)
		}
	}
}

// fill gives a Node its pod, and takes away those that have ended and the duplicates.
func (p *planner) fill(node *corev1.Node, fit fit, pods []*podcache.Pod) slot {
	s, occupied := slot{node: node.Name, fit: fit}, false
	for _, pod := range pods {
		kept := &s.outdated
		if p.upToDate(pod) {
			kept = &s.updated
		}
		switch wait := p.backoffs[node.Name].left(node, p.now); {
		case pod.DeletionTimestamp != nil:
		case pod.Terminal() && wait > 0:
			p.recheckAfter = worker.Sooner(p.recheckAfter, wait)
		case pod.Terminal():
			p.ended = append(p.ended, pod)
		case *kept != nil || !p.surges && cmp.Or(s.updated, s.outdated) != nil:
			p.delete = append(p.delete, pod)
		default:
			*kept = pod
		}
		s.failed = s.failed || pod.Terminal() && p.upToDate(pod)
		occupied = occupied || !p.surges || pod.DeletionTimestamp == nil
	}
	if fit == suitable && !occupied {
		p.create = append(p.create, node.Name)
	}
	return s
}

func (p *planner) upToDate(pod *podcache.Pod) bool {
	generation := p.set.Annotations[appsv1.DeprecatedTemplateGeneration]
	return p.hash != "" && pod.Labels[hashLabel] == p.hash || generation != "" && pod.Labels[generationLabel] == generation
}

// available also sets the timer for a pod that soon will be. pod may be nil.
func (p *planner) available(pod *podcache.Pod) bool {
	if pod == nil {
		return false
	}
	available, left := pod.Available(p.set.Spec.MinReadySeconds, p.now)
	p.recheckAfter = worker.Sooner(p.recheckAfter, left)
	return available
}

// count judges a Node by its first pod, even if that is terminating.
func (p *planner) count(fit fit, pods []*podcache.Pod) {
	add := func(counter *int32, counts bool) {
		if counts {
			*counter++
		}
	}
	add(&p.status.DesiredNumberScheduled, fit == suitable)
	add(&p.status.NumberMisscheduled, fit != suitable && len(pods) > 0)
	if fit == suitable && len(pods) > 0 {
		p.status.CurrentNumberScheduled++
		add(&p.status.NumberReady, pods[0].Ready)
		add(&p.status.NumberAvailable, p.available(pods[0]))
		add(&p.status.UpdatedNumberScheduled, p.upToDate(pods[0]))
	}
}

// expired returns the oldest revisions beyond the limit. Those that pods name stay, but count towards it.
func expired(o observed) []*revisions.Revision {
	excess := len(o.older) - int(o.set.Spec.RevisionHistoryLimit)
	if excess <= 0 {
		return nil
	}
	inUse := sets.New[string]()
	for _, pod := range o.pods {
		inUse.Insert(pod.Labels[hashLabel])
	}
	unused := slices.DeleteFunc(slices.Clone(o.older),
		func(r *revisions.Revision) bool { return inUse.Has(r.Labels[hashLabel]) })
	return unused[:min(excess, len(unused))]
}

func (d desired) capped() desired {
	d.create = d.create[:min(len(d.create), maxPerSync)]
	room := maxPerSync
	for _, pods := range []*[]*podcache.Pod{&d.ended, &d.misplaced, &d.delete} {
		*pods = (*pods)[:min(len(*pods), room)]
		room -= len(*pods)
	}
	return d
}
