package fakemidonet

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
)

// IP protocol numbers.
const (
	TCP = 6
	UDP = 17
)

// ErrUnreachable means that the router has no route for a packet.
var ErrUnreachable = errors.New("network unreachable")

// Connect opens a connection from a pod's address once for each choice that the
// DNAT rules can make, and returns, sorted, where those connections arrive. It
// fails if one is dropped, or if its reply does not seem to come from server.
func (t *Topology) Connect(client netip.Addr, server netip.AddrPort, protocol int) ([]netip.AddrPort, error) {
	var backends []netip.AddrPort
	request := packet{from: netip.AddrPortFrom(client, 1234), to: server}
	for choice, choices := 0, 1; choice < choices; choice++ {
		c := &connection{Topology: t, protocol: protocol, choice: choice, choices: 1, reverse: map[translated]packet{}}
		arrived, err := c.send(request)
		if err != nil {
			return nil, fmt.Errorf("request %v: %w", request, err)
		}
		reply, err := c.send(arrived.reversed())
		if err != nil {
			return nil, fmt.Errorf("reply to %v: %w", arrived, err)
		} else if reply != request.reversed() {
			return nil, fmt.Errorf("request %v is answered by %v", request, reply)
		}
		backends, choices = append(backends, arrived.to), c.choices
	}
	slices.SortFunc(backends, netip.AddrPort.Compare)
	return backends, nil
}

type packet struct {
	from, to netip.AddrPort
}

func (p packet) reversed() packet { return packet{from: p.to, to: p.from} }

func (p packet) String() string { return p.from.String() + ">" + p.to.String() }

// translated names the state that one NAT rule leaves on one device, by the reply that it expects.
type translated struct {
	device, ruleType string
	reply            packet
}

type connection struct {
	*Topology
	protocol int
	// choice is the DNAT target to take, and choices how many there were.
	choice, choices int
	reverse         map[translated]packet
}

// send takes a packet over the sender's bridge and, unless it was addressed to a neighbour, over the router and another.
func (c *connection) send(p packet) (packet, error) {
	if p.from.Addr() == p.to.Addr() {
		return p, errors.New("the pod keeps it to itself, so no NAT is undone")
	}
	bridge, subnet := c.route(p.from.Addr())
	direct := subnet.Contains(p.to.Addr())
	if err := c.cross(bridge, &p); err != nil || direct {
		return p, err
	}
	bridge, _ = c.route(p.to.Addr())
	err := c.cross(bridge, &p)
	return p, err
}

// route returns the bridge to which the router sends an address, or nil.
func (t *Topology) route(to netip.Addr) (bridge Fields, subnet netip.Prefix) {
	for _, r := range t.resources {
		if r.kind != "routes" || r.fields["type"] != "Normal" {
			continue
		}
		if network := prefixAt(r.fields, "dstNetworkAddr", "dstNetworkLength"); network.Contains(to) && network.Bits() > subnet.Bits() {
			peer := t.Get("/ports/" + t.Get("/ports/"+r.fields.Text("nextHopPort")).Text("peerId"))
			bridge, subnet = t.Get("/bridges/"+peer.Text("deviceId")), network
		}
	}
	return bridge, subnet
}

func prefixAt(fields Fields, addressKey, lengthKey string) netip.Prefix {
	address, _ := netip.ParseAddr(fields.Text(addressKey))
	return netip.PrefixFrom(address, fields.number(lengthKey))
}

func (c *connection) cross(bridge Fields, p *packet) error {
	if bridge == nil {
		return ErrUnreachable
	}
	if verdict := c.run(bridge.Text("id"), bridge.Text("inboundFilterId"), p); verdict == "drop" || verdict == "reject" {
		return errors.New("dropped by a rule")
	}
	return nil
}

// run returns "" if the chain ends without a verdict.
func (c *connection) run(device, chain string, p *packet) (verdict string) {
	for _, id := range c.rules[chain] {
		rule := c.resources["/rules/"+id].fields
		if !c.matches(rule, *p) {
			continue
		}
		switch action := c.act(device, rule, p); action {
		case "accept", "drop", "reject":
			return action
		case "return":
			return ""
		}
	}
	return ""
}

func (c *connection) matches(rule Fields, p packet) bool {
	inRange := func(key string, port uint16) bool {
		limits, set := rule[key].(map[string]any)
		return !set || Fields(limits).number("start") <= int(port) && int(port) <= Fields(limits).number("end")
	}
	return (rule["nwProto"] == nil || rule.number("nwProto") == c.protocol) &&
		(rule["nwSrcAddress"] == nil || prefixAt(rule, "nwSrcAddress", "nwSrcLength").Contains(p.from.Addr())) &&
		(rule["nwDstAddress"] == nil || prefixAt(rule, "nwDstAddress", "nwDstLength").Contains(p.to.Addr())) &&
		inRange("tpSrc", p.from.Port()) && inRange("tpDst", p.to.Port())
}

func (c *connection) act(device string, rule Fields, p *packet) (action string) {
	before := *p
	targets, _ := rule["natTargets"].([]any)
	switch kind := rule.Text("type"); kind {
	case "jump":
		return c.run(device, rule.Text("jumpChainId"), p)
	case "dnat":
		c.choices, p.to = len(targets), firstOf(targets[c.choice])
		c.reverse[translated{device, "rev_dnat", p.reversed()}] = before.reversed()
	case "snat":
		p.from = firstOf(targets[0])
		c.reverse[translated{device, "rev_snat", p.reversed()}] = before.reversed()
	case "rev_dnat", "rev_snat":
		restored, known := c.reverse[translated{device, kind, *p}]
		if !known {
			return ""
		}
		*p = restored
	default:
		return kind
	}
	return rule.Text("flowAction")
}

// firstOf returns the first address and port of a NAT target's ranges.
func firstOf(target any) netip.AddrPort {
	fields, _ := target.(map[string]any)
	address, _ := netip.ParseAddr(Fields(fields).Text("addressFrom"))
	return netip.AddrPortFrom(address, uint16(Fields(fields).number("portFrom")))
}
