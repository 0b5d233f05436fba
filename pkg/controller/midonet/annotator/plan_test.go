package annotator

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
)

func TestPlan(t *testing.T) {
	const host, zone, tunnel = midonetv1.HostIDAnnotation, midonetv1.TunnelZoneIDAnnotation, midonetv1.TunnelEndpointIPAnnotation
	type values = map[string]string
	dead, alive, other := Host{uuid.NewString(), "node", false}, Host{uuid.NewString(), "NODE", true}, Host{uuid.NewString(), "other", false}
	all := []Host{dead, alive, other}
	with := func(hostID string) values { return values{host: hostID, zone: "", tunnel: ""} }
	for name, test := range map[string]struct {
		have  values
		hosts []Host
		want  values // nil for an error
	}{
		"a live host beats a dead one":    {nil, all, values{host: alive.ID, zone: "", tunnel: "192.0.2.1"}},
		"a dead one is better than none":  {values{zone: "", tunnel: ""}, []Host{dead}, values{host: dead.ID}},
		"no host, so nothing":             {nil, []Host{other, {"garbage", "node", true}}, nil},
		"an operator's choice":            {with(other.ID), all, values{}},
		"an empty value":                  {with(""), all, values{}},
		"a dead namesake":                 {with(dead.ID), all, values{host: alive.ID}},
		"a host that is gone":             {with(uuid.NewString()), all, values{host: alive.ID}},
		"gone, but with no live namesake": {with(uuid.NewString()), []Host{dead}, values{}},
		"hosts that could not be listed":  {with(dead.ID), nil, values{}},
	} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node", Annotations: test.have}, Status: corev1.NodeStatus{Addresses: []corev1.NodeAddress{
			{Type: corev1.NodeExternalIP, Address: "198.51.100.1"}, {Type: corev1.NodeInternalIP, Address: "fd00::1"}, {Type: corev1.NodeInternalIP, Address: "192.0.2.1"},
		}}}
		have, err := plan(node, newDirectory(test.hosts))
		if diff := cmp.Diff(test.want, have); diff != "" || (err != nil) != (test.want == nil) {
			t.Errorf("%s: %v (-want +have):\n%s", name, err, diff)
		}
	}
}
