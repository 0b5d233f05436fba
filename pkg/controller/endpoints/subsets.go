package endpoints

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/backends"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// subset is some ports, and all the members that serve each of them.
type subset struct {
	ports          []corev1.EndpointPort
	ready, unready []*member
}

// member is a pod as one Service lists it.
type member struct {
	pod          *podcache.Pod
	ip, hostname string
	ready        bool
}

// membersOf returns the pods that a Service lists, by address as text. That is
// stock's order, and it decides who is left out of a Service that is too large.
func membersOf(service *corev1.Service, pods []*podcache.Pod) []member {
	families := backends.Families(service)
	if len(service.Spec.IPFamilies) > 1 {
		families = families[:1]
	}
	everyone := service.Spec.PublishNotReadyAddresses
	members := make([]member, 0, len(pods))
	for _, pod := range pods {
		if ip := backends.Address(pod, families...); ip != "" && (everyone || pod.DeletionTimestamp == nil) {
			members = append(members, member{pod: pod, ip: ip, hostname: backends.Hostname(pod, service), ready: everyone || pod.Ready})
		}
	}
	slices.SortFunc(members, func(a, b member) int {
		if order := strings.Compare(a.ip, b.ip); order != 0 {
			return order
		}
		return cmp.Compare(a.pod.UID, b.pod.UID) // pods on the host's network share an address
	})
	return members
}

// subsetsOf lists each port once: ports share a subset if exactly the same pods serve them.
func subsetsOf(service *corev1.Service, pods []*podcache.Pod) []subset {
	members := membersOf(service, pods)
	var subsets []subset
	if len(service.Spec.Ports) == 0 && len(members) > 0 { // only a headless Service can be so
		subsets = []subset{{}}
		for i := range members {
			subsets[0].add(&members[i])
		}
	}
	byMembers := map[string]int{}
	for i := range service.Spec.Ports {
		port := &service.Spec.Ports[i]
		servers := serversByNumber(members, port)
		for _, number := range slices.Sorted(maps.Keys(servers)) {
			key := keyOf(servers[number])
			at, found := byMembers[key]
			if !found {
				at, byMembers[key] = len(subsets), len(subsets)
				subsets = append(subsets, subset{})
				for _, server := range servers[number] {
					subsets[at].add(&members[server])
				}
			}
			subsets[at].ports = append(subsets[at].ports, corev1.EndpointPort{Name: port.Name, Port: number, Protocol: port.Protocol, AppProtocol: port.AppProtocol})
		}
	}
	return subsets
}

// serversByNumber returns the indexes of the members that serve port, by the number at which they do.
func serversByNumber(members []member, port *corev1.ServicePort) map[int32][]int {
	servers := map[int32][]int{}
	for i := range members {
		if number := backends.TargetPort(members[i].pod, port); number != 0 {
			servers[number] = append(servers[number], i)
		}
	}
	return servers
}

func keyOf(indexes []int) string {
	key := make([]byte, 0, 2*len(indexes))
	for _, i := range indexes {
		key = binary.AppendVarint(key, int64(i))
	}
	return string(key)
}

func (s *subset) add(m *member) {
	if m.ready {
		s.ready = append(s.ready, m)
	} else {
		s.unready = append(s.unready, m)
	}
}

// orderLike puts subsets in the order in which they are published, and new ones last.
func orderLike(subsets []subset, published []corev1.EndpointSubset) {
	type portID struct {
		name   string
		number int32
	}
	places := map[portID]int{}
	for i := range published {
		for _, port := range published[i].Ports {
			places[portID{port.Name, port.Port}] = i - len(published) // below the zero of a port that is new
		}
	}
	// Where there are two subsets to compare, each has a port.
	place := func(s subset) int { return places[portID{s.ports[0].Name, s.ports[0].Port}] }
	slices.SortStableFunc(subsets, func(a, b subset) int { return cmp.Compare(place(a), place(b)) })
}
