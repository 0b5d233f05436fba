package nodelifecycle

import (
	"maps"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reeve-k8s/reeve/pkg/internal/nodeinfo"
)

// Timing says when a Node has been silent for too long.
type Timing struct {
	// Period is the longest time between two checks.
	Period time.Duration
	// Grace is how long a Node may be silent, and StartupGrace how long one
	// may whose kubelet has never posted a status.
	Grace, StartupGrace time.Duration
}

// heartbeats remembers when each Node was last heard of. A kubelet's timestamps
// are compared only with each other, so its clock need not be right.
type heartbeats struct {
	timing Timing

	mu    sync.Mutex
	nodes map[types.UID]*pulse
	// excused is the last time at which no Node could be blamed for its silence.
	excused time.Time
}

type pulse struct {
	// heard is by our clock, and postedAt and renewedAt are by the kubelet's.
	heard, postedAt, renewedAt time.Time
	posted                     bool
	// unreadable is set while live reads of the Node's Lease fail.
	unreadable bool
}

func newHeartbeats(timing Timing) *heartbeats {
	return &heartbeats{timing: timing, nodes: map[types.UID]*pulse{}}
}

// overdue takes note of any new heartbeat, and reports whether the Node's grace
// period has run out. lease may be nil.
func (h *heartbeats) overdue(node *corev1.Node, lease *coordinationv1.Lease, now time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	p, grace := h.pulseOf(node), h.timing.StartupGrace
	if ready := nodeinfo.Condition(node, corev1.NodeReady); ready != nil && ready.Reason != neverPostedReason {
		grace = h.timing.Grace
		if !p.posted || !ready.LastHeartbeatTime.Time.Equal(p.postedAt) {
			p.posted, p.postedAt, p.heard = true, ready.LastHeartbeatTime.Time, now
		}
	}
	if lease != nil && lease.Spec.RenewTime != nil && lease.Spec.RenewTime.After(p.renewedAt) {
		p.renewedAt, p.heard = lease.Spec.RenewTime.Time, now
	}
	return now.Sub(p.heard) > grace && now.Sub(h.excused) > grace
}

func (h *heartbeats) pulseOf(node *corev1.Node) *pulse {
	if h.nodes[node.UID] == nil {
		h.nodes[node.UID] = &pulse{heard: node.CreationTimestamp.Time}
	}
	return h.nodes[node.UID]
}

// noteLiveRead restarts a Node's grace period when its Lease can be read again.
// While the API server could not serve it, the kubelet could hardly renew it.
func (h *heartbeats) noteLiveRead(node *corev1.Node, failed bool, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := h.pulseOf(node)
	if p.unreadable && !failed {
		p.heard = now
	}
	p.unreadable = failed
}

// excuseUntil has no Node's grace period begin before then.
func (h *heartbeats) excuseUntil(then time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if then.After(h.excused) {
		h.excused = then
	}
}

// keepOnly forgets the Nodes that are gone.
func (h *heartbeats) keepOnly(nodes []sighting) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.nodes) <= len(nodes) {
		return
	}
	present := sets.New[types.UID]()
	for _, node := range nodes {
		present.Insert(node.UID)
	}
	maps.DeleteFunc(h.nodes, func(uid types.UID, _ *pulse) bool { return !present.Has(uid) })
}
