package layout

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
)

const (
	nodePrefix   = "node"
	tunnelPrefix = "node-tunnel-endpoint"
	// nodeInterface is the interface that midonet-kube-node makes.
	nodeInterface = "midokube-mido"
)

// Node is what the layout needs to know of a Node. All addresses are IPv4.
type Node struct {
	Name    string
	Host    uuid.UUID
	PodCIDR netip.Prefix
	// Addresses are routed to the Node.
	Addresses []NodeAddress
	// TunnelIP is invalid if the host joins no zone.
	TunnelIP netip.Addr
	// TunnelZone is uuid.Nil for the default zone.
	TunnelZone uuid.UUID
	// MAC is nil until the node agent has reported it.
	MAC net.HardwareAddr
}

// NodeAddress is an InternalIP or an ExternalIP.
type NodeAddress struct {
	Type corev1.NodeAddressType
	IP   netip.Addr
}

// Node returns a Node's bridge and all that ties it to the router and the host.
func (l Layout) Node(node Node) []Translation {
	// The node agent and the CNI plugin work out these two addresses on their own.
	gatewayIP := node.PodCIDR.Addr().Next()
	nodeIP := gatewayIP.Next()
	bridgeID := l.id("Node", node.Name)
	bridgePort, routerPort := sub(bridgeID, "Bridge Port"), sub(bridgeID, "Router Port")
	nodeChain, nodePort := sub(bridgeID, "Node Port Chain"), sub(bridgeID, "Node Port")

	var all []Translation
	// This comes first, since a host in no zone can bind no port.
	if node.TunnelIP.IsValid() {
		zone := cmp.Or(node.TunnelZone, l.zone)
		key := fmt.Sprintf("%s/%s/%s/%s", node.Name, node.TunnelIP, zone, node.Host)
		all = append(all, translation(tunnelPrefix, key, under(zone, tunnelZoneHost{HostID: node.Host, IPAddress: node.TunnelIP})))
	}
	all = append(all, translation(nodePrefix, node.Name,
		under(uuid.Nil, bridge{named: named{ID: bridgeID, TenantID: l.tenant, Name: node.Name}, InboundFilterID: l.main}),
		under(bridgeID, port{ID: bridgePort, Type: midonetv1.Bridge}),
		under(l.router, port{
			ID: routerPort, Type: midonetv1.Router,
			PortSubnet: []netip.Prefix{netip.PrefixFrom(gatewayIP, node.PodCIDR.Bits())}, PortMAC: routerPortMAC(node.Name),
		}),
		l.route(sub(bridgeID, "Route"), node.PodCIDR.Masked(), routerPort, netip.Addr{}),
		under(bridgePort, portLink{PeerID: routerPort}),
		l.chain(nodeChain, "KUBE-NODE-"+node.Name),
		under(bridgeID, port{ID: nodePort, Type: midonetv1.Bridge, OutboundFilterID: nodeChain}),
		under(node.Host, binding{HostID: node.Host, PortID: nodePort, InterfaceName: nodeInterface}),
		under(nodeChain, snat(sub(bridgeID, "Node Port SNAT Rule"), nodeIP, gatewayIP)),
	))
	for _, address := range node.Addresses {
		key := fmt.Sprintf("%s/%s/%s", node.Name, address.Type, address.IP)
		all = append(all, translation("node-address", key, l.route(l.id("Node Address", key), netip.PrefixFrom(address.IP, hostLength), routerPort, nodeIP)))
	}
	if node.MAC != nil {
		all = append(all, neighbour("node", node.Name, bridgeID, nodePort, node.MAC, nodeIP)...)
	}
	return all
}

func routerPortMAC(node string) string {
	sum := sha256.Sum256([]byte(node))
	return net.HardwareAddr{0xac, 0xca, 0xba, sum[0], sum[1], sum[2]}.String()
}

// NodeName returns the name of the Translation that holds a Node's bridge, and binds it to its host.
func NodeName(node string) string { return name(nodePrefix, node) }

// IsTunnelEndpoint reports whether name is that of a Translation that puts a host in a zone.
func IsTunnelEndpoint(name string) bool { return hasPrefix(name, tunnelPrefix) }

// Joins reports whether t puts this Node's host in its zone, at whatever address.
func (l Layout) Joins(t *midonetv1.Translation, node Node) bool {
	zone := cmp.Or(node.TunnelZone, l.zone).String()
	return slices.ContainsFunc(t.Resources, func(resource midonetv1.BackendResource) bool {
		return resource.Parent == zone && strings.Contains(resource.Body, node.Host.String())
	})
}
