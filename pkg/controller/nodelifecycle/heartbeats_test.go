package nodelifecycle

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// bedside watches one Node that was created at second 0.
type bedside struct {
	*heartbeats
	node  *corev1.Node
	lease *coordinationv1.Lease
}

// renew and post take the second at which we see it, and the kubelet's own.
func (b *bedside) renew(seen, stamp float64) {
	b.lease = &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: at(stamp)}}}
	b.overdue(b.node, b.lease, at(seen))
}

func (b *bedside) post(seen, stamp float64) {
	b.node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.NewTime(at(stamp))}}
	b.overdue(b.node, b.lease, at(seen))
}

func TestGracePeriods(t *testing.T) {
	for name, test := range map[string]struct {
		history func(*bedside)
		ends    float64
	}{
		"startup counts from creation":    {func(*bedside) {}, 60},
		"a Lease alone prolongs startup":  {func(b *bedside) { b.renew(30, 30) }, 90},
		"a Lease that was never renewed":  {func(b *bedside) { b.lease = &coordinationv1.Lease{} }, 60},
		"a full period from first sight":  {func(b *bedside) { b.post(1000, 1) }, 1050},
		"a renewal, by our clock":         {func(b *bedside) { b.post(0, 0); b.renew(20, -9000) }, 70},
		"the same renewal":                {func(b *bedside) { b.post(0, 0); b.renew(20, 9000); b.renew(40, 9000) }, 70},
		"the cache's older renewal":       {func(b *bedside) { b.post(0, 0); b.renew(20, 20); b.renew(40, 10) }, 70},
		"any other status heartbeat":      {func(b *bedside) { b.post(0, 0); b.post(30, -5) }, 80},
		"our own mark is no heartbeat":    {func(b *bedside) { b.post(0, 0); b.node = silenced(b.node, at(40)) }, 50},
		"nor on a Node that never posted": {func(b *bedside) { b.node = silenced(b.node, at(40)) }, 60},
		"an outage":                       {func(b *bedside) { b.post(0, 0); b.excuseUntil(at(45)); b.excuseUntil(time.Time{}) }, 95},
		"a live read":                     {func(b *bedside) { b.post(0, 0); b.noteLiveRead(b.node, false, at(45)) }, 50},
		"a live read after one that failed": {func(b *bedside) {
			b.post(0, 0)
			b.noteLiveRead(b.node, true, at(51))
			b.noteLiveRead(b.node, false, at(70))
		}, 120},
		"another Node of the same name": {func(b *bedside) { b.post(0, 0); b.node.UID = "other"; b.post(40, 0) }, 90},
	} {
		b := &bedside{heartbeats: newHeartbeats(Timing{Grace: 50 * time.Second, StartupGrace: time.Minute}), node: newNode("a", "")}
		test.history(b)
		if b.overdue(b.node, b.lease, at(test.ends)) || !b.overdue(b.node, b.lease, at(test.ends+0.1)) {
			t.Errorf("%s: the grace period does not end at second %.0f", name, test.ends)
		}
	}
}

func TestForgetsNodesThatAreGone(t *testing.T) {
	h, nodes := newHeartbeats(Timing{}), sight("rrr")
	for _, node := range nodes {
		h.overdue(node.Node, nil, epoch)
	}
	if h.keepOnly(nodes[:1]); len(h.nodes) != 1 || h.nodes["a0"] == nil {
		t.Errorf("want only a0, have %v", h.nodes)
	}
}
