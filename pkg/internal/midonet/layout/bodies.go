package layout

import (
	"encoding/hex"
	"encoding/json"
	"net"
	"net/netip"

	"github.com/google/uuid"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
)

// Bodies are compared as strings, so the order of each type's fields matters.

const (
	etherTypeIPv4 = 0x0800
	hostLength    = 32
)

type body interface {
	kind() midonetv1.Kind
}

// under returns b as a child of parent, which is uuid.Nil for a kind that has none.
func under(parent uuid.UUID, b body) midonetv1.BackendResource {
	text, err := json.Marshal(b)
	utilruntime.Must(err) // no field of a body can fail
	resource := midonetv1.BackendResource{Kind: b.kind(), Body: string(text)}
	if parent != uuid.Nil {
		resource.Parent = parent.String()
	}
	return resource
}

type tunnelZone struct {
	ID   uuid.UUID `json:"id"`
	Name string    `json:"name"`
	Type string    `json:"type"`
}

type tunnelZoneHost struct {
	HostID    uuid.UUID  `json:"hostId"`
	IPAddress netip.Addr `json:"ipAddress"`
}

type named struct {
	ID       uuid.UUID `json:"id"`
	TenantID string    `json:"tenantId"`
	Name     string    `json:"name"`
}

type (
	router named
	chain  named
)

type bridge struct {
	named
	InboundFilterID uuid.UUID `json:"inboundFilterId"`
}

type port struct {
	ID               uuid.UUID      `json:"id"`
	Type             midonetv1.Kind `json:"type"`
	PortSubnet       []netip.Prefix `json:"portSubnet,omitempty"`
	PortMAC          string         `json:"portMac,omitempty"`
	OutboundFilterID uuid.UUID      `json:"outboundFilterId,omitzero"`
}

type portLink struct {
	// PortID must be sent, and must be null.
	PortID *uuid.UUID `json:"portId"`
	PeerID uuid.UUID  `json:"peerId"`
}

type route struct {
	ID               uuid.UUID  `json:"id"`
	DstNetworkAddr   netip.Addr `json:"dstNetworkAddr"`
	DstNetworkLength int        `json:"dstNetworkLength,omitempty"`
	NextHopGateway   netip.Addr `json:"nextHopGateway,omitzero"`
	NextHopPort      uuid.UUID  `json:"nextHopPort"`
	SrcNetworkAddr   netip.Addr `json:"srcNetworkAddr"`
	SrcNetworkLength int        `json:"srcNetworkLength"`
	Type             string     `json:"type"`
}

type rule struct {
	ID           uuid.UUID   `json:"id"`
	Type         string      `json:"type"`
	DlType       int         `json:"dlType,omitempty"`
	NwDstAddress netip.Addr  `json:"nwDstAddress,omitzero"`
	NwDstLength  int         `json:"nwDstLength,omitempty"`
	NwProto      int         `json:"nwProto,omitempty"`
	NwSrcAddress netip.Addr  `json:"nwSrcAddress,omitzero"`
	NwSrcLength  int         `json:"nwSrcLength,omitempty"`
	TpDst        portRange   `json:"tpDst,omitzero"`
	JumpChainID  uuid.UUID   `json:"jumpChainId,omitzero"`
	FlowAction   string      `json:"flowAction,omitempty"`
	NATTargets   []natTarget `json:"natTargets,omitempty"`
}

type portRange struct {
	Start int32 `json:"start"`
	End   int32 `json:"end"`
}

type natTarget struct {
	AddressFrom netip.Addr `json:"addressFrom"`
	AddressTo   netip.Addr `json:"addressTo"`
	PortFrom    uint16     `json:"portFrom"`
	PortTo      uint16     `json:"portTo"`
}

type binding struct {
	HostID        uuid.UUID `json:"hostId"`
	PortID        uuid.UUID `json:"portId"`
	InterfaceName string    `json:"interfaceName"`
}

type macPort struct {
	MACAddr string    `json:"macAddr"`
	PortID  uuid.UUID `json:"portId"`
}

type arpEntry struct {
	IP  netip.Addr `json:"ip"`
	MAC string     `json:"mac"`
}

func (tunnelZone) kind() midonetv1.Kind     { return midonetv1.TunnelZone }
func (tunnelZoneHost) kind() midonetv1.Kind { return midonetv1.TunnelZoneHost }
func (router) kind() midonetv1.Kind         { return midonetv1.Router }
func (chain) kind() midonetv1.Kind          { return midonetv1.Chain }
func (bridge) kind() midonetv1.Kind         { return midonetv1.Bridge }
func (port) kind() midonetv1.Kind           { return midonetv1.Port }
func (portLink) kind() midonetv1.Kind       { return midonetv1.PortLink }
func (route) kind() midonetv1.Kind          { return midonetv1.Route }
func (rule) kind() midonetv1.Kind           { return midonetv1.Rule }
func (binding) kind() midonetv1.Kind        { return midonetv1.HostInterfacePort }
func (macPort) kind() midonetv1.Kind        { return midonetv1.MACPort }
func (arpEntry) kind() midonetv1.Kind       { return midonetv1.IPv4MACPair }

func (l Layout) chain(id uuid.UUID, name string) midonetv1.BackendResource {
	if len(name) > maxChainName {
		name = withDigest(name, name, maxChainName)
	}
	return under(uuid.Nil, chain{ID: id, TenantID: l.tenant, Name: name})
}

// route leads to destination through a router port and, if it is valid, a gateway.
func (l Layout) route(id uuid.UUID, destination netip.Prefix, via uuid.UUID, gateway netip.Addr) midonetv1.BackendResource {
	return under(l.router, route{
		ID: id, DstNetworkAddr: destination.Addr(), DstNetworkLength: destination.Bits(),
		NextHopGateway: gateway, NextHopPort: via, SrcNetworkAddr: netip.IPv4Unspecified(), Type: "Normal",
	})
}

func jump(id, to uuid.UUID) rule {
	return rule{ID: id, Type: "jump", JumpChainID: to}
}

// snat makes packets from source seem to come from mask.
func snat(id uuid.UUID, source, mask netip.Addr) rule {
	return rule{
		ID: id, Type: "snat", DlType: etherTypeIPv4, NwSrcAddress: source, NwSrcLength: hostLength, FlowAction: "continue",
		NATTargets: []natTarget{{AddressFrom: mask, AddressTo: mask, PortFrom: 30000, PortTo: 60000}},
	}
}

// neighbour fills a bridge's tables for one port. Without an address there is no ARP entry.
func neighbour(prefix, owner string, bridgeID, portID uuid.UUID, mac net.HardwareAddr, address netip.Addr) []Translation {
	digits := hex.EncodeToString(mac)
	entries := []Translation{translation(prefix+"-mac", owner+"/mac/"+digits, under(bridgeID, macPort{MACAddr: mac.String(), PortID: portID}))}
	if address.IsValid() {
		key := owner + "/ip/" + address.String() + "/" + digits
		entries = append(entries, translation(prefix+"-arp", key, under(bridgeID, arpEntry{IP: address, MAC: mac.String()})))
	}
	return entries
}
