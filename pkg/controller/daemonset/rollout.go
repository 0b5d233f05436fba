package daemonset

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

func surgeOf(r *appsv1.RollingUpdateDaemonSet) *intstr.IntOrString       { return r.MaxSurge }
func unavailableOf(r *appsv1.RollingUpdateDaemonSet) *intstr.IntOrString { return r.MaxUnavailable }

// limit turns one of a rolling update's limits into a number of Nodes, rounding up.
func limit(set *workloadcache.DaemonSet, of func(*appsv1.RollingUpdateDaemonSet) *intstr.IntOrString, nodes int32) int {
	strategy := set.Spec.UpdateStrategy
	if strategy.Type != appsv1.RollingUpdateDaemonSetStrategyType || strategy.RollingUpdate == nil {
		return 0
	}
	n, _ := intstr.GetScaledValueFromIntOrPercent(of(strategy.RollingUpdate), int(nodes), true) // 0 if it is not set
	return n
}

// rollInPlace deletes outdated pods, whose successors a later sync makes. Each Node with no available pod uses up the
// budget, even a dead one, since the new daemon may be what killed it.
func (p *planner) rollInPlace(slots []slot) {
	maxUnavailable := max(1, limit(p.set, unavailableOf, p.status.DesiredNumberScheduled))
	unavailable, unready := 0, 0
	for _, s := range slots {
		if pod := cmp.Or(s.updated, s.outdated); !p.available(pod) {
			if unavailable++; pod == nil || !pod.Ready {
				unready++
			}
		}
	}
	for _, s := range slots {
		switch pod := s.outdated; {
		case pod == nil:
			continue
		case !pod.Ready:
		case !p.available(pod) && unready < maxUnavailable:
			// It serves already. Were all such pods to go at once, two quick updates would take every daemon down.
			unready++
		case p.available(pod) && unavailable < maxUnavailable:
			unavailable, unready = unavailable+1, unready+1
		default:
			continue
		}
		p.delete = append(p.delete, s.outdated)
	}
}

// rollWithSurge starts each successor beside the outdated pod.
func (p *planner) rollWithSurge(slots []slot) {
	room := limit(p.set, surgeOf, p.status.DesiredNumberScheduled)
	spare := -int(p.status.DesiredNumberScheduled)
	var waiting []string
	var leftovers []*podcache.Pod
	for _, s := range slots {
		if p.available(cmp.Or(s.outdated, s.updated)) {
			spare++
		}
		switch {
		case s.outdated == nil:
		case s.updated != nil:
			if !p.available(s.updated) {
				room--
			}
			if p.available(s.updated) || !s.outdated.Ready {
				p.delete = append(p.delete, s.outdated)
			}
		case s.failed: // the next try waits for its back-off
			room--
		case s.fit == tainted && p.available(s.outdated):
			leftovers = append(leftovers, s.outdated)
		case s.fit == tainted:
			p.delete = append(p.delete, s.outdated)
		case p.available(s.outdated):
			waiting = append(waiting, s.node)
		default: // a second pod beside one that does not serve is no surge
			p.create = append(p.create, s.node)
		}
	}
	p.create = append(p.create, waiting[:min(len(waiting), max(room, 0))]...)
	// A pod that can get no successor goes when enough others are available.
	p.delete = append(p.delete, leftovers[:min(len(leftovers), max(spare, 0))]...)
}
