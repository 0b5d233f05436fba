package fakemidonet

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/uuid"
)

var (
	filterKeys = []string{"inboundFilterId", "outboundFilterId"}
	created    = answer{code: http.StatusCreated}
)

func (t *Topology) create(at address, fields Fields) answer {
	switch {
	case at.kind == "bindings":
		return t.bind(at.parentID(), fields)
	case at.parent == "" || t.resources[at.parent] != nil:
	case at.kind == "routes":
		return violation("routerId", "is not valid")
	case at.kind == "arp_table":
		return refusal(http.StatusInternalServerError, "Internal error")
	default:
		return notFound(at.parent)
	}
	if at.kind == "link" {
		return t.link(t.resources[at.parent], fields)
	}
	if problem := t.validate(at, fields); problem.code != 0 {
		return problem
	}

	// A duplicate is noticed last.
	path, duplicate := pathOf(at, fields)
	if t.resources[path] != nil {
		return duplicate
	}
	t.resources[path] = &resource{kind: at.kind, parent: at.parent, fields: fields}
	switch at.kind {
	case "ports":
		fields["deviceId"] = at.parentID()
		if fields["type"] == "Router" {
			id := uuid.NewString()
			t.resources["/routes/"+id] = &resource{kind: "routes", parent: at.parent, fields: Fields{
				"id": id, "type": "Local", "nextHopPort": fields["id"], "dstNetworkAddr": subnetOf(fields).Addr().String(), "dstNetworkLength": 32.0,
			}}
		}
	case "rules":
		chain := at.parentID()
		t.rules[chain] = slices.Insert(t.rules[chain], max(fields.number("position"), 1)-1, fields.Text("id"))
		fields["chainId"] = chain
	}
	return answer{code: http.StatusCreated, location: path}
}

// pathOf returns where a new resource is filed, and the answer if that place is taken.
func pathOf(at address, fields Fields) (path string, duplicate answer) {
	dashed := func(key string) string { return strings.ReplaceAll(strings.ToLower(fields.Text(key)), ":", "-") }
	switch at.kind {
	case "zone_hosts":
		return at.parent + "/hosts/" + fields.Text("hostId"), answer{code: http.StatusConflict}
	case "mac_table":
		return at.parent + "/mac_table/" + dashed("macAddr") + "_" + fields.Text("portId"), refusal(http.StatusInternalServerError, "Internal error")
	case "arp_table":
		return at.parent + "/arp_table/" + fields.Text("ip") + "_" + dashed("mac"), refusal(http.StatusInternalServerError, "Internal error")
	}
	fields["id"] = cmp.Or(strings.ToLower(fields.Text("id")), uuid.NewString())
	return "/" + at.kind + "/" + fields.Text("id"), refusal(http.StatusConflict, "It exists already")
}

// validate returns the zero answer for a body that is acceptable.
func (t *Topology) validate(at address, fields Fields) answer {
	for _, key := range []string{"ipAddress", "ip", "dstNetworkAddr", "srcNetworkAddr", "nextHopGateway", "nwDstAddress", "nwSrcAddress"} {
		if address, _ := netip.ParseAddr(fields.Text(key)); fields[key] != nil && !address.Is4() {
			return violation(key, "is an invalid IP format")
		}
	}
	if (at.kind == "chains" || at.kind == "tunnel_zones") && len(fields.Text("name")) > 255 {
		return violation("name", "is too long")
	}
	for _, key := range append([]string{"jumpChainId"}, filterKeys...) {
		if fields[key] != nil && t.resources["/chains/"+fields.Text(key)] == nil {
			return notFound("chain " + fields.Text(key))
		}
	}
	switch port := t.Get("/ports/" + cmp.Or(fields.Text("nextHopPort"), fields.Text("portId"))); {
	case at.kind == "tunnel_zones" && t.Find(at.kind, "name", fields.Text("name")) != "":
		return refusal(http.StatusConflict, "A tunnel zone has that name")
	case at.kind == "zone_hosts" && !t.hasHost(fields.Text("hostId")):
		return notFound("host " + fields.Text("hostId"))
	case at.kind == "ports" && at.parent != "" && !strings.HasPrefix(at.parent, "/"+strings.ToLower(fields.Text("type"))+"s/"):
		return violation("type", "does not suit the device")
	case at.kind == "routes" && port["deviceId"] != at.parentID():
		return violation("nextHopPort", "is not a port of the router")
	case at.kind == "mac_table" && port == nil:
		return notFound("port " + fields.Text("portId"))
	case at.kind == "mac_table" && port["deviceId"] != at.parentID():
		return violation("portId", "is not a port of the bridge")
	case at.kind == "rules":
		return validateRule(fields, len(t.rules[at.parentID()]))
	}
	return answer{}
}

func validateRule(rule Fields, count int) answer {
	ports, hasPorts := rule["tpDst"].(map[string]any)
	targets, _ := rule["natTargets"].([]any)
	switch kind := rule.Text("type"); {
	case rule["position"] != nil && (rule.number("position") < 1 || rule.number("position") > count+1):
		return violation("position", "is out of range")
	case hasPorts && (Fields(ports).number("start") < 1 || Fields(ports).number("end") > 65535):
		return violation("tpDst", "is out of range")
	case strings.HasSuffix(kind, "nat") && !slices.Contains([]string{"accept", "continue", "return"}, rule.Text("flowAction")):
		return violation("flowAction", "is not valid")
	case (kind == "dnat" || kind == "snat") && len(targets) == 0:
		return violation("natTargets", "may not be empty")
	}
	return answer{}
}

func (t *Topology) hasHost(id string) bool {
	return slices.ContainsFunc(t.hosts, func(host Fields) bool { return host["id"] == id })
}

func (t *Topology) link(port *resource, fields Fields) answer {
	peer := t.resources["/ports/"+fields.Text("peerId")]
	switch {
	case fields["portId"] != nil:
		return refusal(http.StatusInternalServerError, "Internal error")
	case peer == nil:
		return notFound("port " + fields.Text("peerId"))
	case port.fields["peerId"] != nil || peer.fields["peerId"] != nil:
		return refusal(http.StatusConflict, "A port is linked already")
	}
	port.fields["peerId"], peer.fields["peerId"] = peer.fields["id"], port.fields["id"]
	return created
}

func (t *Topology) bind(host string, fields Fields) answer {
	port := t.resources["/ports/"+fields.Text("portId")]
	switch {
	case !t.hasHost(host):
		return notFound("host " + host)
	case t.Find("zone_hosts", "hostId", host) == "":
		return refusal(http.StatusConflict, "The host is in no tunnel zone")
	case port == nil:
		return notFound("port " + fields.Text("portId"))
	case port.fields["hostId"] != nil:
		return refusal(http.StatusConflict, "The port is bound already")
	case t.BoundPort(host, fields.Text("interfaceName")) != nil:
		return refusal(http.StatusConflict, "The interface is in use")
	}
	port.fields["hostId"], port.fields["interfaceName"] = host, fields["interfaceName"]
	return answer{code: http.StatusCreated, location: "/hosts/" + host + "/ports/" + fields.Text("portId")}
}

// BoundPort returns the port that is bound to a host's interface, or nil.
func (t *Topology) BoundPort(host, interfaceName string) Fields {
	for path, r := range t.resources {
		if r.kind == "ports" && r.fields["hostId"] == host && r.fields["interfaceName"] == interfaceName {
			return t.Get(path)
		}
	}
	return nil
}

func subnetOf(routerPort Fields) netip.Prefix {
	var subnet netip.Prefix
	if subnets, _ := routerPort["portSubnet"].([]any); len(subnets) > 0 {
		text, _ := subnets[0].(string)
		subnet, _ = netip.ParsePrefix(text)
	}
	return subnet
}
