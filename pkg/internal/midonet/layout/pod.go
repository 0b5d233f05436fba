package layout

import (
	"net"
	"net/netip"

	"github.com/google/uuid"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
)

// Pod is what the layout needs to know of a Pod.
type Pod struct {
	Namespace, Name, Node string
	Host                  uuid.UUID
	// MAC is nil, and IP invalid, until the CNI plugin has run.
	MAC net.HardwareAddr
	IP  netip.Addr
}

// Pod returns a Pod's port, with its binding and its entries in the bridge's tables.
func (l Layout) Pod(pod Pod) []Translation {
	key := pod.Namespace + "/" + pod.Name
	bridgeID, portID := l.id("Node", pod.Node), l.id("Pod", key)
	all := []Translation{translation("pod", pod.Name,
		under(bridgeID, port{ID: portID, Type: midonetv1.Bridge}),
		under(pod.Host, binding{HostID: pod.Host, PortID: portID, InterfaceName: podInterface(key)}),
	)}
	if pod.MAC != nil {
		all = append(all, neighbour("pod", pod.Name, bridgeID, portID, pod.MAC, pod.IP)...)
	}
	return all
}

// podInterface is the name that the CNI plugin gives the host's end of a Pod's link.
func podInterface(key string) string {
	return "mido" + digest(key)[:11]
}
