package fakemidonet

import (
	"net/http"
	"strings"
)

// kind is one kind of resource, named by the last word of the path that creates it.
type kind struct {
	mediaType string
	// keys are those that the server stores. It ignores all others.
	keys string
	// defaults come back from a GET unless they were set.
	defaults  Fields
	updatable bool
	// absent is the answer to the DELETE of one that does not exist.
	absent int
}

var kinds = map[string]kind{
	"tunnel_zones": {mediaType: "TunnelZone-v1", keys: "id name type", updatable: true, absent: http.StatusNoContent},
	"zone_hosts":   {mediaType: "TunnelZoneHost-v1", keys: "hostId ipAddress", absent: http.StatusNotFound},
	"routers": {
		mediaType: "Router-v3", keys: "id tenantId name inboundFilterId outboundFilterId adminStateUp asNumber loadBalancerId",
		defaults: Fields{"adminStateUp": true, "asNumber": -1}, updatable: true, absent: http.StatusNoContent,
	},
	"bridges": {
		mediaType: "Bridge-v4", keys: "id tenantId name inboundFilterId outboundFilterId adminStateUp inboundMirrorIds",
		defaults: Fields{"adminStateUp": true}, updatable: true, absent: http.StatusNotFound,
	},
	"ports": {
		mediaType: "Port-v3", keys: "id type portSubnet portMac inboundFilterId outboundFilterId adminStateUp",
		defaults: Fields{"adminStateUp": true, "hostId": nil, "peerId": nil}, updatable: true, absent: http.StatusNotFound,
	},
	"link": {mediaType: "PortLink-v1", keys: "portId peerId"},
	"routes": {
		mediaType: "Route-v1", keys: "id dstNetworkAddr dstNetworkLength nextHopGateway nextHopPort srcNetworkAddr srcNetworkLength type",
		defaults: Fields{"weight": 0, "nextHopGateway": nil}, absent: http.StatusNoContent,
	},
	"chains": {mediaType: "Chain-v1", keys: "id tenantId name", absent: http.StatusNotFound},
	"rules": {
		mediaType: "Rule-v2", absent: http.StatusNotFound,
		keys:     "id type dlType nwDstAddress nwDstLength nwProto nwSrcAddress nwSrcLength tpDst tpSrc jumpChainId flowAction natTargets position",
		defaults: Fields{"condInvert": false, "nwDstLength": 0, "nwSrcLength": 0, "nwProto": nil},
	},
	"bindings":  {mediaType: "HostInterfacePort-v1", keys: "hostId portId interfaceName"},
	"mac_table": {mediaType: "MacPort-v2", keys: "macAddr portId", absent: http.StatusNoContent},
	"arp_table": {mediaType: "IP4Mac-v1", keys: "ip mac", absent: http.StatusNoContent},
	"hosts":     {mediaType: "Host-v3"},
}

// address is a path taken apart.
type address struct {
	kind string
	// parent is the path of the resource above, and id is empty for a collection.
	parent, id string
}

func (a address) parentID() string { return a.parent[strings.LastIndex(a.parent, "/")+1:] }

func locate(path string) (a address, known bool) {
	segments := strings.Split(strings.TrimPrefix(path, "/"), "/")
	if len(segments) > 2 {
		a.parent, segments = "/"+segments[0]+"/"+segments[1], segments[2:]
	}
	if a.kind = segments[0]; len(segments) > 1 {
		a.id = segments[1]
	}
	if strings.HasPrefix(a.parent, "/tunnel_zones/") && a.kind == "hosts" {
		a.kind = "zone_hosts"
	} else if strings.HasPrefix(a.parent, "/hosts/") && a.kind == "ports" {
		a.kind = "bindings"
	}
	_, known = kinds[a.kind]
	return a, known && len(segments) <= 2
}

func typeAt(path, method string) (mediaType string, known bool) {
	at, known := locate(path)
	if method == http.MethodGet && at.id == "" {
		return "collection." + kinds[at.kind].mediaType, known
	}
	return kinds[at.kind].mediaType, known
}
