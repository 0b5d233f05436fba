package pusher

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/google/uuid"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
)

// traits is what sets one kind of resource apart.
type traits struct {
	// idKey is the key of the body that identifies a resource. Links and table entries have none.
	idKey string
	// parent is the kind of the parent. A Port's type names its own, and no Translation makes a host.
	parent midonetv1.Kind
	// parentKey is the key under which MidoNet reports a parent that is not in the path.
	parentKey string
	// scoped means that the ID is unique only under the parent.
	scoped    bool
	updatable bool
	// exclusive means that it takes up a name or a peer, which another of its kind may hold.
	exclusive bool
}

const kindHost midonetv1.Kind = "Host"

var kinds = map[midonetv1.Kind]traits{
	midonetv1.TunnelZone:        {idKey: "id", updatable: true, exclusive: true},
	midonetv1.TunnelZoneHost:    {idKey: "hostId", parent: midonetv1.TunnelZone, scoped: true},
	midonetv1.Router:            {idKey: "id", updatable: true},
	midonetv1.Bridge:            {idKey: "id", updatable: true},
	midonetv1.Port:              {idKey: "id", parent: midonetv1.Bridge, parentKey: "deviceId", updatable: true},
	midonetv1.PortLink:          {parent: midonetv1.Port, exclusive: true},
	midonetv1.Route:             {idKey: "id", parent: midonetv1.Router},
	midonetv1.Chain:             {idKey: "id"},
	midonetv1.Rule:              {idKey: "id", parent: midonetv1.Chain, parentKey: "chainId"},
	midonetv1.HostInterfacePort: {idKey: "portId", parent: kindHost, exclusive: true},
	midonetv1.MACPort:           {parent: midonetv1.Bridge, scoped: true},
	midonetv1.IPv4MACPair:       {parent: midonetv1.Bridge, scoped: true},
}

// references are the keys by which a body names another resource.
var references = []struct {
	key  string
	kind midonetv1.Kind
}{
	{"inboundFilterId", midonetv1.Chain}, {"outboundFilterId", midonetv1.Chain}, {"jumpChainId", midonetv1.Chain},
	{"nextHopPort", midonetv1.Port}, {"peerId", midonetv1.Port}, {"portId", midonetv1.Port},
}

// item is one understood resource of a Translation.
type item struct {
	id     midonetv1.ResourceID
	source midonetv1.BackendResource
	body   Object
	// needs must exist before the item can, and take it with them when they go.
	needs []midonetv1.ResourceID
}

// keyOf is equal for two IDs if MidoNet cannot hold both.
func keyOf(id midonetv1.ResourceID) string {
	if kinds[id.Kind].scoped {
		return string(id.Kind) + "/" + id.Parent + "/" + id.ID
	}
	return string(id.Kind) + "/" + id.ID
}

func describe(id midonetv1.ResourceID) string { return string(id.Kind) + " " + id.ID }

// membership stands for a host's place in any zone.
func membership(host string) midonetv1.ResourceID {
	return midonetv1.ResourceID{Kind: midonetv1.TunnelZoneHost, ID: host}
}

// claims returns the keys of what the item provides, and of the names that it takes up.
func (i item) claims() []string {
	claims := []string{keyOf(i.id)}
	switch i.id.Kind {
	case midonetv1.TunnelZoneHost:
		claims = append(claims, keyOf(membership(i.id.ID)))
	case midonetv1.TunnelZone:
		claims = append(claims, "zone name/"+i.body.Text("name"))
	case midonetv1.HostInterfacePort:
		claims = append(claims, "interface/"+i.id.Parent+"/"+i.body.Text("interfaceName"))
	}
	return claims
}

// parse returns the items of t that can be understood, and the first fault among the rest.
func parse(t *midonetv1.Translation) (items []item, fault error) {
	first := map[string]int{}
	for i, resource := range t.Resources {
		parsed, err := parseResource(resource)
		if earlier, repeated := first[keyOf(parsed.id)]; err == nil && repeated {
			err = fmt.Errorf("%s is in resources[%d] too", describe(parsed.id), earlier)
		}
		if err != nil {
			fault = cmp.Or(fault, fmt.Errorf("resources[%d]: %w", i, err))
			continue
		}
		first[keyOf(parsed.id)] = i
		items = append(items, parsed)
	}
	return items, fault
}

func parseResource(resource midonetv1.BackendResource) (item, error) {
	kind, known := kinds[resource.Kind]
	if !known {
		return item{}, fmt.Errorf("unknown kind %q", resource.Kind)
	}
	parsed := item{id: midonetv1.ResourceID{Kind: resource.Kind}, source: resource}
	if err := json.Unmarshal([]byte(resource.Body), &parsed.body); err != nil {
		return item{}, fmt.Errorf("the body is not a JSON object: %w", err)
	}
	if kind.parent != "" {
		if parsed.id.Parent = resource.Parent; resource.Parent == "" {
			return item{}, fmt.Errorf("a %s needs a parent", resource.Kind)
		}
		need := midonetv1.ResourceID{Kind: kind.parent, ID: resource.Parent}
		if kind.parent == kindHost {
			need = membership(resource.Parent)
		} else if resource.Kind == midonetv1.Port && parsed.body.Text("type") == string(midonetv1.Router) {
			need.Kind = midonetv1.Router
		}
		parsed.needs = append(parsed.needs, need)
	}
	for _, reference := range references {
		if id, err := uuid.Parse(parsed.body.Text(reference.key)); err == nil {
			parsed.needs = append(parsed.needs, midonetv1.ResourceID{Kind: reference.kind, ID: id.String()})
		}
	}
	var err error
	parsed.id.ID, err = identify(resource, parsed.body)
	return parsed, err
}

// identify returns the last segment of a resource's path, in canonical form.
func identify(resource midonetv1.BackendResource, body Object) (string, error) {
	switch resource.Kind {
	case midonetv1.PortLink:
		_, err := uuidAt(body, "peerId")
		return resource.Parent, err
	case midonetv1.MACPort:
		mac, macErr := macAt(body, "macAddr")
		port, portErr := uuidAt(body, "portId")
		return mac + "_" + port, cmp.Or(macErr, portErr)
	case midonetv1.IPv4MACPair:
		address, err := netip.ParseAddr(body.Text("ip"))
		if err != nil || !address.Is4() {
			return "", errors.New(`the body's "ip" must be an IPv4 address`)
		}
		mac, err := macAt(body, "mac")
		return address.String() + "_" + mac, err
	}
	// MidoNet would make up a missing ID, and the resource could never be found again.
	return uuidAt(body, kinds[resource.Kind].idKey)
}

func uuidAt(body Object, key string) (string, error) {
	id, err := uuid.Parse(body.Text(key))
	if err != nil {
		return "", fmt.Errorf("the body's %q must be a UUID", key)
	}
	return id.String(), nil
}

func macAt(body Object, key string) (string, error) {
	mac, err := net.ParseMAC(body.Text(key))
	if err != nil || len(mac) != 6 {
		return "", fmt.Errorf("the body's %q must be an Ethernet address", key)
	}
	return strings.ReplaceAll(mac.String(), ":", "-"), nil
}
