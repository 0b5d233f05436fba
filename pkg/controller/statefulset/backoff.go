package statefulset

import (
	"maps"
	"time"

	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// ReasonPodsLost is that of the event which says that a pod's replacements are delayed.
const ReasonPodsLost = owned.ReasonPodsLost

// backoff counts losses by ordinal, so that a pod that keeps failing delays the replacement of no other.
type backoff map[int]*owned.Losses

// record takes note of what a sync has done.
func (b backoff) record(set *workloadcache.StatefulSet, created, deleted []*podcache.Pod, now time.Time) {
	for _, pod := range created {
		ordinal, _ := ordinalOf(set, pod)
		if b[ordinal] == nil {
			b[ordinal] = &owned.Losses{}
		}
		b[ordinal].Created(pod, now)
	}
	for _, pod := range deleted {
		if ordinal, _ := ordinalOf(set, pod); b[ordinal] != nil {
			b[ordinal].Deleted(pod)
		}
	}
}

// observe returns the delays of the ordinals that keep losing their pods.
func (b backoff) observe(set *workloadcache.StatefulSet, pods []*podcache.Pod, now time.Time) map[int]owned.Delay {
	if len(b) == 0 {
		return nil
	}
	m, delays := membershipOf(set, pods), map[int]owned.Delay{}
	maps.DeleteFunc(b, func(ordinal int, losses *owned.Losses) bool {
		if !m.wants(ordinal) {
			return true
		}
		var own []*podcache.Pod
		if pod := m.members[ordinal]; pod != nil {
			own = append(own, pod)
		}
		delay, recovered := losses.Observe(own, 1, now)
		if delay.Active {
			delays[ordinal] = delay
		}
		return recovered
	})
	return delays
}
