package daemonset

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

const firstBackoff, longestBackoff = time.Second, 15 * time.Minute

// backoff spaces out the replacements of pods that keep ending on one Node, as when its kubelet rejects each.
type backoff struct {
	// last is when an ended pod was last deleted, and delay how long the next must wait after that.
	last  time.Time
	delay time.Duration
	// readySince is the Node's at that time. It is by the kubelet's clock, so it cannot be compared with ours.
	readySince time.Time
}

// left is how long an ended pod must still stay. A Node that has turned Ready since starts afresh.
func (b backoff) left(node *corev1.Node, now time.Time) time.Duration {
	if b.lapsed(node, now) {
		return 0
	}
	return max(0, b.last.Add(b.delay).Sub(now))
}

func (b backoff) next(node *corev1.Node, now time.Time) backoff {
	delay := min(2*b.delay, longestBackoff)
	if b.lapsed(node, now) {
		delay = firstBackoff
	}
	return backoff{last: now, delay: delay, readySince: readySince(node)}
}

func (b backoff) lapsed(node *corev1.Node, now time.Time) bool {
	since := readySince(node)
	return b.expired(now) || !since.IsZero() && !since.Equal(b.readySince)
}

func (b backoff) expired(now time.Time) bool { return now.Sub(b.last) > 2*longestBackoff }

// readySince returns zero for a Node that is not Ready.
func readySince(node *corev1.Node) time.Time {
	for i := range node.Status.Conditions {
		if c := &node.Status.Conditions[i]; c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue {
			return c.LastTransitionTime.Time
		}
	}
	return time.Time{}
}
