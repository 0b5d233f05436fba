package converter

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	"github.com/reeve-k8s/reeve/pkg/internal/midonet"
	"github.com/reeve-k8s/reeve/pkg/internal/midonet/layout"
)

// rollout takes a Service one step towards its backends, such that every state
// on the way carries traffic. A backend's hairpin is applied before a balancer
// names it, a balancer is applied before its predecessor goes, and a hairpin
// stays for as long as a balancer names its backend.
type rollout struct {
	layout  layout.Layout
	service layout.Service
	// live holds, by name, the Translations of this very Service and the legacy ones.
	live map[string]*midonetv1.Translation

	balancers, hairpins []layout.Translation
	// joined says of each backend so far whether its hairpin is applied.
	joined map[netip.Addr]bool
	kept   sets.Set[string]
}

func convertEndpoints(l layout.Layout, service *corev1.Service, endpointSlices []*discoveryv1.EndpointSlice, existing []*midonetv1.Translation) goal {
	g := goalFor(kindService, service)
	g.sweep = existing
	input, _ := readService(service) // the Service converter gives the notices
	if len(input.Ports) == 0 {
		return g
	}

	r := rollout{layout: l, service: input, live: map[string]*midonetv1.Translation{}, joined: map[netip.Addr]bool{}, kept: sets.New[string]()}
	var jumps []*midonetv1.Translation
	for _, t := range existing {
		if g.owns(t) || layout.IsLegacy(t.Name) {
			r.live[t.Name] = t
		}
		if g.owns(t) && layout.IsBalancer(t.Name) || layout.IsLegacy(t.Name) {
			jumps = append(jumps, t)
		}
	}
	slices.SortFunc(jumps, predecessorsFirst)
	for _, port := range input.Ports {
		serving, backends := l.Serving(jumps, input, port), backendsOf(endpointSlices, port)
		if len(backends) > layout.MaxBackends {
			g.notices = append(g.notices, unsupported("Port %d has more than %d backends: only those with the lowest addresses are used", port.Port, layout.MaxBackends))
			backends = backends[:layout.MaxBackends]
		}
		if len(backends) > 0 {
			r.advance(port, backends, serving)
		} else if len(endpointSlices) == 0 {
			// Endpoints that nobody has mirrored into a slice are unknown, not absent.
			r.keep(slices.DeleteFunc(serving, func(t *midonetv1.Translation) bool { return !layout.IsLegacy(t.Name) }))
		}
	}
	for _, t := range jumps {
		if layout.IsBalancer(t.Name) {
			r.keepHairpins(t)
		}
	}
	g.wanted = slices.Concat([]layout.Translation{l.HairpinChain(input)}, r.balancers, r.hairpins)
	g.sweep = slices.DeleteFunc(existing, func(t *midonetv1.Translation) bool { return r.kept.Has(t.Name) && r.live[t.Name] == t })
	return g
}

// advance plans one port, whose packets now go to serving.
func (r *rollout) advance(port corev1.ServicePort, backends []netip.AddrPort, serving []*midonetv1.Translation) {
	joined := slices.DeleteFunc(slices.Clone(backends), func(backend netip.AddrPort) bool { return !r.join(backend.Addr()) })
	// To wait for all would starve under churn, and to take any would flood the first few.
	if 2*len(joined) < len(backends) {
		r.keep(serving)
		return
	}
	next := r.layout.Balancer(r.service, port, joined)
	// The jump that is pushed last wins, so only one balancer at a time may be on its way in or out.
	if r.live[next.Name] != nil || !slices.ContainsFunc(serving, isUnderWay) {
		r.balancers = append(r.balancers, next)
	}
	if !r.isApplied(next) {
		r.keep(serving)
	}
}

// join asks for a backend's hairpin, and reports whether that is applied.
func (r *rollout) join(backend netip.Addr) bool {
	joined, asked := r.joined[backend]
	if !asked {
		hairpin := r.layout.Hairpin(r.service, backend)
		joined = r.isApplied(hairpin)
		r.hairpins, r.joined[backend] = append(r.hairpins, hairpin), joined
	}
	return joined
}

func (r *rollout) isApplied(want layout.Translation) bool {
	have := r.live[want.Name]
	return have.IsApplied() && slices.Equal(have.Resources, want.Resources)
}

// keep spares a port's Translations, which are sorted by age. Failed successors
// are not spared: they would pile up, or hold up the next for as long as they fail.
func (r *rollout) keep(serving []*midonetv1.Translation) {
	for i, t := range serving {
		coming := t.Reason() == midonetv1.ReasonPending || t.Reason() == midonetv1.ReasonWaiting
		if i == 0 || !layout.IsBalancer(t.Name) || t.IsApplied() || coming {
			r.kept.Insert(t.Name)
		}
	}
}

// keepHairpins spares those that a balancer names. Even one that is being deleted may be ahead of the rest.
func (r *rollout) keepHairpins(balancer *midonetv1.Translation) {
	for _, backend := range layout.Backends(balancer) {
		if _, wanted := r.joined[backend]; !wanted {
			r.kept.Insert(r.layout.Hairpin(r.service, backend).Name)
		}
	}
}

// predecessorsFirst orders by age, which is known only to the second. Within one, what is applied came first.
func predecessorsFirst(a, b *midonetv1.Translation) int {
	switch {
	case !a.CreationTimestamp.Equal(&b.CreationTimestamp) || a.IsApplied() == b.IsApplied():
		return midonet.OldestFirst(a, b)
	case a.IsApplied():
		return -1
	default:
		return 1
	}
}

func isUnderWay(t *midonetv1.Translation) bool {
	return layout.IsBalancer(t.Name) && midonet.IsUnderWay(t)
}
