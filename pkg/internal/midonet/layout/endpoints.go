package layout

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
)

const (
	balancerPrefix     = "endpoints-balancer"
	hairpinChainPrefix = "endpoints-hairpins"
	hairpinPrefix      = "endpoints-hairpin"
	// legacyPrefix is that of midonet-kube-controllers, which had a Translation for each endpoint.
	legacyPrefix = "endpoints-port"
)

// MaxBackends keeps a balancer, whose one rule must name them all, near a third of etcd's 1.5 MiB.
const MaxBackends = 5000

// IsEndpoints reports whether name is that of a balancer, a hairpin or a hairpin chain.
func IsEndpoints(name string) bool {
	return IsBalancer(name) || hasPrefix(name, hairpinPrefix) || hasPrefix(name, hairpinChainPrefix)
}

// IsBalancer reports whether name is that of a balancer.
func IsBalancer(name string) bool { return hasPrefix(name, balancerPrefix) }

// IsLegacy reports whether name is that of a single endpoint's Translation.
func IsLegacy(name string) bool { return hasPrefix(name, legacyPrefix) }

// HairpinChain returns the chain of a Service's hairpins. It outlives the
// balancers, so that a change of one backend leaves the others' rules alone.
func (l Layout) HairpinChain(service Service) Translation {
	return translation(hairpinChainPrefix, service.Name, l.chain(l.hairpinChain(service), "KUBE-HAIRPIN-"+service.Namespace+"/"+service.Name))
}

func (l Layout) hairpinChain(service Service) uuid.UUID {
	return l.id("HairpinChain", service.Namespace+"/"+service.Name)
}

// Hairpin returns the rule that masks a backend which is sent back to itself.
// Without it, the backend would answer itself and bypass the reverse NAT.
func (l Layout) Hairpin(service Service, backend netip.Addr) Translation {
	key, hairpinChain := fmt.Sprintf("%s/%s/%s", service.Name, service.ClusterIP, backend), l.hairpinChain(service)
	mask := snat(sub(hairpinChain, key), backend, service.ClusterIP)
	mask.NwDstAddress, mask.NwDstLength = backend, hostLength
	return translation(hairpinPrefix, key, under(hairpinChain, mask))
}

// Balancer returns the chain that spreads a port's flows over backends, which
// must be sorted. Rules cannot be updated, so each set of backends has a chain
// of its own. The jump to it comes last, lands first, and takes over at once.
func (l Layout) Balancer(service Service, port corev1.ServicePort, backends []netip.AddrPort) Translation {
	targets := make([]natTarget, len(backends))
	var list []byte
	for i, backend := range backends {
		targets[i] = natTarget{AddressFrom: backend.Addr(), AddressTo: backend.Addr(), PortFrom: backend.Port(), PortTo: backend.Port()}
		list = append(backend.AppendTo(list), ',')
	}
	key := fmt.Sprintf("%s/%s/%s/%s", service.Name, port.Name, service.ClusterIP, digest(string(list))[:16])
	id := l.id("Balancer", service.Namespace+"/"+key)
	return translation(balancerPrefix, key,
		l.chain(id, "KUBE-LB-"+service.Namespace+"/"+key),
		// These run as DNAT, SNAT, accept, which is the order that KUBE-PRE undoes.
		under(id, rule{ID: sub(id, "Accept"), Type: "accept"}),
		under(id, jump(sub(id, "Jump To Hairpins"), l.hairpinChain(service))),
		under(id, rule{ID: sub(id, "DNAT"), Type: "dnat", FlowAction: "continue", NATTargets: targets}),
		under(l.portChain(service, port), jump(sub(id, "Jump To Balancer"), id)),
	)
}

// Serving returns those of the balancers and legacy Translations that take packets from a port's chain.
func (l Layout) Serving(all []*midonetv1.Translation, service Service, port corev1.ServicePort) []*midonetv1.Translation {
	portChain := l.portChain(service, port).String()
	return slices.DeleteFunc(slices.Clone(all), func(t *midonetv1.Translation) bool {
		return !slices.ContainsFunc(t.Resources, func(resource midonetv1.BackendResource) bool { return resource.Parent == portChain })
	})
}

// Backends returns the addresses to which a balancer sends flows.
func Backends(balancer *midonetv1.Translation) []netip.Addr {
	var backends []netip.Addr
	for _, resource := range balancer.Resources {
		var body rule
		if json.Unmarshal([]byte(resource.Body), &body) != nil {
			continue
		}
		for _, target := range body.NATTargets {
			backends = append(backends, target.AddressFrom)
		}
	}
	return backends
}
