package connection

import (
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// heartbeatGather is short against a Node's grace period, whose end is confirmed by a live read in any case.
	heartbeatGather = 500 * time.Millisecond
	// attentionSpan outlasts a catch-up, whose watch gets its bookmark within 3 seconds.
	attentionSpan = 5 * time.Second
)

// coversHeartbeats reports whether a path is that of the Nodes' Leases, alone or with all others.
func coversHeartbeats(path string) bool {
	const group = "/apis/coordination.k8s.io/v1/"
	return strings.HasSuffix(path, group+"leases") ||
		strings.HasSuffix(path, group+"namespaces/"+corev1.NamespaceNodeLease+"/leases")
}

// heartbeats is the pace of the connection that watches them. Their events are most of what a cluster at rest sends.
// Only a catch-up waits for them, and that begins with a list or a watch, so they gather except after such a request.
type heartbeats struct {
	lastRequest atomic.Pointer[time.Time]
	requested   chan struct{}
}

func newHeartbeats() *heartbeats { return &heartbeats{requested: make(chan struct{}, 1)} }

// begin is called for each request, and its result when the answer begins.
func (h *heartbeats) begin() (answered func()) {
	note := func() { h.lastRequest.Store(new(time.Now())) }
	note()
	select {
	case h.requested <- struct{}{}:
	default:
	}
	return note
}

func (h *heartbeats) gatherTime() (wait time.Duration, cutShort <-chan struct{}) {
	now := time.Now()
	if last := h.lastRequest.Load(); last == nil || now.Sub(*last) < attentionSpan {
		return 0, nil
	}
	// All such connections wake at the same instants.
	return now.Truncate(heartbeatGather).Add(heartbeatGather).Sub(now), h.requested
}
