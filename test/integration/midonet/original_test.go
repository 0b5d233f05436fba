package midonet

import (
	"crypto/sha1" //nolint:gosec // names derive from it
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/uuid"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	"github.com/reeve-k8s/reeve/test/internal/fakemidonet"
)

// This file spells out what midonet-kube-controllers writes for the tenant
// midonetkube. It shares no code with the product, so that each checks the other.

const (
	tenantSpace   = "b6b0f75c-b219-5240-baf8-77c92a28663e"
	mainChain     = "23b6f94b-2fb5-55b0-9614-3cbb6d6dc17f"
	servicesChain = "8ba7d5a7-f323-53d4-8522-ddb2c7158ef0"
	clusterRouter = "21607839-c6b4-5b98-8aa1-89a1aab61bca"
	defaultZone   = "51329ede-9b0f-5923-98ee-bf4ef08af54f"
)

type (
	resource = midonetv1.BackendResource
	// translations holds resources by the name of their Translation.
	translations map[string][]resource
)

func sub(space, text string) string {
	return uuid.NewSHA1(uuid.MustParse(space), []byte(text)).String()
}
func id(kind, key string) string { return sub(tenantSpace, "4/"+kind+"/"+key) }
func sha1Hex(text string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(text))) } //nolint:gosec // as above

func podInterface(namespace, pod string) string { return "mido" + sha1Hex(namespace + "/" + pod)[:11] }

func hashedName(prefix, key string) string {
	raw := prefix + ".4." + key
	return strings.ToLower(strings.ReplaceAll(raw, "/", "-")) + "-" + sha1Hex(raw)
}

func res(kind midonetv1.Kind, parent, format string, args ...any) resource {
	return resource{Kind: kind, Parent: parent, Body: fmt.Sprintf(format, args...)}
}

func chain(id, name string) resource {
	return res("Chain", "", `{"id":%q,"tenantId":"midonetkube","name":%q}`, id, name)
}

func jump(parent, id, to string) resource {
	return res("Rule", parent, `{"id":%q,"type":"jump","jumpChainId":%q}`, id, to)
}

func snat(parent, id, source, mask string) resource {
	return res("Rule", parent, `{"id":%q,"type":"snat","dlType":2048,"nwSrcAddress":%q,"nwSrcLength":32,"flowAction":"continue",`+
		`"natTargets":[{"addressFrom":%[3]q,"addressTo":%[3]q,"portFrom":30000,"portTo":60000}]}`, id, source, mask)
}

func originalGlobals() translations {
	pre := sub(mainChain, "Pre Chain")
	return translations{
		"midonet-global.4.tunnel-zone":    {res("TunnelZone", "", `{"id":%q,"name":"DefaultTunnelZone","type":"vxlan"}`, defaultZone)},
		"midonet-global.4.cluster-router": {res("Router", "", `{"id":%q,"tenantId":"midonetkube","name":"ClusterRouter"}`, clusterRouter)},
		"midonet-global.4.chain": {
			chain(mainChain, "KUBE-MAIN"), chain(pre, "KUBE-PRE"), chain(servicesChain, "KUBE-SERVICES"),
			jump(mainChain, sub(mainChain, "Jump To Services"), servicesChain), jump(mainChain, sub(mainChain, "Jump To Pre"), pre),
			res("Rule", pre, `{"id":%q,"type":"rev_dnat","flowAction":"accept"}`, sub(mainChain, "Reverse DNAT")),
			res("Rule", pre, `{"id":%q,"type":"rev_snat","flowAction":"continue"}`, sub(mainChain, "Reverse SNAT")),
		},
	}
}

func originalNode(n int, host, tunnelIP, mac string) translations {
	name, bridge := nodeName(n), id("Node", nodeName(n))
	bridgePort, routerPort, nodeChain, nodePort := sub(bridge, "Bridge Port"), sub(bridge, "Router Port"), sub(bridge, "Node Port Chain"), sub(bridge, "Node Port")
	gatewayIP, nodeIP, addressKey := fmt.Sprintf("10.%d.0.1", n), fmt.Sprintf("10.%d.0.2", n), fmt.Sprintf("%s/InternalIP/192.0.2.%d", name, n)
	sum := sha256.Sum256([]byte(name))
	const fromAnywhere = `"srcNetworkAddr":"0.0.0.0","srcNetworkLength":0,"type":"Normal"}`
	all := translations{
		"node.4." + name: {
			res("Bridge", "", `{"id":%q,"tenantId":"midonetkube","name":%q,"inboundFilterId":%q}`, bridge, name, mainChain),
			res("Port", bridge, `{"id":%q,"type":"Bridge"}`, bridgePort),
			res("Port", clusterRouter, `{"id":%q,"type":"Router","portSubnet":["%s/24"],"portMac":"ac:ca:ba:%02x:%02x:%02x"}`, routerPort, gatewayIP, sum[0], sum[1], sum[2]),
			res("Route", clusterRouter, `{"id":%q,"dstNetworkAddr":"10.%d.0.0","dstNetworkLength":24,"nextHopPort":%q,`+fromAnywhere, sub(bridge, "Route"), n, routerPort),
			res("PortLink", bridgePort, `{"portId":null,"peerId":%q}`, routerPort),
			chain(nodeChain, "KUBE-NODE-"+name),
			res("Port", bridge, `{"id":%q,"type":"Bridge","outboundFilterId":%q}`, nodePort, nodeChain),
			res("HostInterfacePort", host, `{"hostId":%q,"portId":%q,"interfaceName":"midokube-mido"}`, host, nodePort),
			snat(nodeChain, sub(bridge, "Node Port SNAT Rule"), nodeIP, gatewayIP),
		},
		hashedName("node-address", addressKey): {res("Route", clusterRouter,
			`{"id":%q,"dstNetworkAddr":"192.0.2.%d","dstNetworkLength":32,"nextHopGateway":%q,"nextHopPort":%q,`+fromAnywhere, id("Node Address", addressKey), n, nodeIP, routerPort)},
		hashedName("node-tunnel-endpoint", name+"/"+tunnelIP+"/"+defaultZone+"/"+host): {res("TunnelZoneHost", defaultZone, `{"hostId":%q,"ipAddress":%q}`, host, tunnelIP)},
	}
	return all.withTables("node", name, bridge, nodePort, mac, nodeIP)
}

func (all translations) withTables(prefix, name, bridge, port, mac, ip string) translations {
	if digits := strings.ReplaceAll(mac, ":", ""); mac != "" {
		all[hashedName(prefix+"-mac", name+"/mac/"+digits)] = []resource{res("MACPort", bridge, `{"macAddr":%q,"portId":%q}`, mac, port)}
		all[hashedName(prefix+"-arp", name+"/ip/"+ip+"/"+digits)] = []resource{res("IPv4MACPair", bridge, `{"ip":%q,"mac":%q}`, ip, mac)}
	}
	return all
}

func originalPod(namespace, name string, node int, host, mac, ip string) translations {
	bridge, port := id("Node", nodeName(node)), id("Pod", namespace+"/"+name)
	return translations{"pod.4." + name: {
		res("Port", bridge, `{"id":%q,"type":"Bridge"}`, port),
		res("HostInterfacePort", host, `{"hostId":%q,"portId":%q,"interfaceName":%q}`, host, port, podInterface(namespace, name)),
	}}.withTables("pod", name, bridge, port, mac, ip)
}

type tcpPort struct {
	name   string
	number int
}

func originalService(namespace, name, clusterIP string, ports ...tcpPort) translations {
	all := translations{}
	for _, port := range ports {
		portKey := namespace + "/" + name + "/" + port.name
		key := fmt.Sprintf("%s/%s/6/%d", portKey, clusterIP, port.number)
		all["service.4."+name] = append(all["service.4."+name], chain(id("ServicePort", portKey), "KUBE-SVC-"+portKey))
		all[hashedName("service-port", key)] = []resource{res("Rule", servicesChain,
			`{"id":%q,"type":"jump","dlType":2048,"nwDstAddress":%q,"nwDstLength":32,"nwProto":6,"tpDst":{"start":%[3]d,"end":%[3]d},"jumpChainId":%[4]q}`,
			id("ServicePortSub", key), clusterIP, port.number, id("ServicePort", portKey))}
	}
	return all
}

func originalAPIService() translations {
	return originalService("default", "kubernetes", "10.96.0.1", tcpPort{"https", 443})
}

// originalEndpoints has the released builds' fault: every rule names the last address.
func originalEndpoints(namespace, name, clusterIP string, addresses ...string) translations {
	all, last := translations{}, addresses[len(addresses)-1]
	for _, address := range addresses {
		key := name + "/http/" + clusterIP + "/" + address + "/8080/TCP"
		own := id("Endpoint", key)
		all[hashedName("endpoints-port", key)] = []resource{
			chain(own, "KUBE-SEP-"+key),
			jump(id("ServicePort", namespace+"/"+name+"/http"), sub(own, "Jump to Endpoint"), own),
			res("Rule", own, `{"id":%q,"type":"dnat","flowAction":"accept","natTargets":[{"addressFrom":%[2]q,"addressTo":%[2]q,"portFrom":8080,"portTo":8080}]}`, sub(own, "DNAT"), last),
			snat(own, sub(own, "SNAT"), last, clusterIP),
		}
	}
	return all
}

var collections = map[midonetv1.Kind]string{
	"TunnelZone": "/tunnel_zones", "TunnelZoneHost": "/tunnel_zones/*/hosts", "Router": "/routers", "Bridge": "/bridges", "Port": "/bridges/*/ports",
	"PortLink": "/ports/*/link", "Route": "/routers/*/routes", "Chain": "/chains", "Rule": "/chains/*/rules", "HostInterfacePort": "/hosts/*/ports",
	"MACPort": "/bridges/*/mac_table", "IPv4MACPair": "/bridges/*/arp_table",
}

// postAll pushes as the original does on an empty MidoNet: each list in order, and by retry among them.
func postAll(m *fakemidonet.Topology, lists [][]resource) error {
	for {
		var stuck error
		progress := false
		for i := range lists {
			for ; len(lists[i]) > 0; lists[i], progress = lists[i][1:], true {
				next := lists[i][0]
				path := collections[next.Kind]
				if strings.Contains(next.Body, `"type":"Router"`) {
					path = "/routers/*/ports"
				}
				if err := m.Do(http.MethodPost, strings.Replace(path, "*", next.Parent, 1), next.Body); err != nil {
					stuck = err
					break
				}
			}
		}
		if stuck == nil || !progress {
			return stuck
		}
	}
}

// asFields returns a Translation's resources as YAML.
func asFields(resources ...resource) string {
	text, _ := json.Marshal(resources) // strings cannot fail
	return "resources: " + string(text)
}
