package endpointslicemirroring

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	sliceutil "k8s.io/endpointslice/util"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"
)

// WhyNotMirrored says why a Service's Endpoints get no slices, or returns "". Either may be nil.
func WhyNotMirrored(service *corev1.Service, endpoints *corev1.Endpoints) string {
	switch {
	case endpoints == nil:
		return "there are no Endpoints"
	case service == nil:
		return "there is no Service of that name"
	case service.Spec.Selector != nil:
		return "the Service has a selector"
	case endpoints.Labels[discoveryv1.LabelSkipMirror] == "true":
		return "the Endpoints have the label " + discoveryv1.LabelSkipMirror
	}
	if _, isLock := endpoints.Annotations[resourcelock.LeaderElectionRecordAnnotationKey]; isLock {
		return "the Endpoints are a leader election's lock"
	}
	return ""
}

// sliceKey identifies the one slice of a set of ports and an address family.
type sliceKey struct {
	family discoveryv1.AddressType
	ports  sliceutil.PortMapKey
}

func keyOf(family discoveryv1.AddressType, ports []discoveryv1.EndpointPort) sliceKey {
	// It sorts its argument, and tells nil from empty.
	return sliceKey{family: family, ports: sliceutil.NewPortMapKey(append([]discoveryv1.EndpointPort{}, ports...))}
}

type content struct {
	ports     []discoveryv1.EndpointPort
	endpoints sliceutil.EndpointSet
}

// Mirror is what the slices of one Endpoints object should hold.
type Mirror struct {
	slices map[sliceKey]content
	// Invalid addresses are no IP addresses, and Dropped ones are beyond the limit of their subset.
	Invalid, Dropped int
}

// NewMirror takes up to limit addresses from each subset, ready ones first.
func NewMirror(subsets []corev1.EndpointSubset, limit int) Mirror {
	mirror := Mirror{slices: map[sliceKey]content{}}
	for _, group := range regroup(subsets) {
		keys := map[discoveryv1.AddressType]sliceKey{}
		for _, family := range []discoveryv1.AddressType{discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6} {
			keys[family] = keyOf(family, group.ports)
		}
		taken := 0
		for _, member := range group.members {
			endpoint, family := member.endpoint()
			if endpoint == nil {
				mirror.Invalid++
				continue
			}
			slice, found := mirror.slices[keys[family]]
			if taken++; taken > limit || len(slice.endpoints) == limit {
				mirror.Dropped++
				continue
			}
			if !found {
				slice = content{ports: group.ports, endpoints: sliceutil.EndpointSet{}}
				mirror.slices[keys[family]] = slice
			}
			if !member.ready || !slice.endpoints.Has(endpoint) {
				slice.endpoints.Insert(endpoint)
			}
		}
	}
	return mirror
}

// addressID tells addresses apart. Of those that share one, the first gives the other fields.
type addressID struct {
	ip     string
	target types.UID
}

type member struct {
	addressID
	address *corev1.EndpointAddress
	ready   bool
}

// endpoint returns nil for what is no IP address.
func (m member) endpoint() (*discoveryv1.Endpoint, discoveryv1.AddressType) {
	ip, family := netutils.ParseIPSloppy(m.ip), discoveryv1.AddressTypeIPv4
	if ip == nil {
		return nil, ""
	} else if ip.To4() == nil {
		family = discoveryv1.AddressTypeIPv6
	}
	endpoint := &discoveryv1.Endpoint{
		Addresses:  []string{ip.String()},
		Conditions: discoveryv1.EndpointConditions{Ready: &m.ready},
		NodeName:   m.address.NodeName,
		TargetRef:  m.address.TargetRef,
	}
	if m.address.Hostname != "" {
		endpoint.Hostname = &m.address.Hostname
	}
	return endpoint, family
}

// group is the ports that have the same members.
type group struct {
	ports   []discoveryv1.EndpointPort
	members []member
}

// regroup returns the subsets in their canonical form. An address that is both ready and unready on a port is unready.
func regroup(subsets []corev1.EndpointSubset) []*group {
	// Ports are compared as stock compares them, or a takeover would rewrite slices: appProtocol
	// by its pointer, so that a port which has one is never merged with another subset's.
	type portID struct {
		corev1.EndpointPort
		subset int
	}
	var order []portID
	byPort, first := map[portID]map[addressID]member{}, map[addressID]*corev1.EndpointAddress{}
	for i, subset := range subsets {
		members, ports := membersOf(subset, first), subset.Ports
		if len(ports) == 0 {
			ports = []corev1.EndpointPort{{}} // stands for none
		}
		for _, port := range ports {
			id := portID{EndpointPort: port}
			if port.AppProtocol != nil {
				id.subset = i
			}
			if byPort[id] == nil {
				byPort[id], order = map[addressID]member{}, append(order, id)
			}
			for _, m := range members {
				if earlier, found := byPort[id][m.addressID]; !found || earlier.ready {
					byPort[id][m.addressID] = m
				}
			}
		}
	}

	var groups []*group
	byMembers := map[string]*group{}
	for _, port := range order {
		members, text := sorted(byPort[port])
		if byMembers[text] == nil {
			byMembers[text] = &group{members: members}
			groups = append(groups, byMembers[text])
		}
		if port.Port > 0 {
			byMembers[text].ports = append(byMembers[text].ports, discoveryv1.EndpointPort{
				Name: &port.Name, Port: &port.Port, Protocol: &port.Protocol, AppProtocol: port.AppProtocol,
			})
		}
	}
	return groups
}

// membersOf adds to first each address that is not yet there.
func membersOf(subset corev1.EndpointSubset, first map[addressID]*corev1.EndpointAddress) []member {
	addresses := slices.Concat(subset.Addresses, subset.NotReadyAddresses)
	members := make([]member, len(addresses))
	for i, address := range addresses {
		id := addressID{ip: address.IP, target: ptr.Deref(address.TargetRef, corev1.ObjectReference{}).UID}
		if first[id] == nil {
			first[id] = &addresses[i]
		}
		members[i] = member{addressID: id, address: first[id], ready: i < len(subset.Addresses)}
	}
	return members
}

// sorted puts ready members first. Equal sets have an equal text.
func sorted(set map[addressID]member) (members []member, text string) {
	members = slices.SortedFunc(maps.Values(set), func(a, b member) int {
		if a.ready != b.ready {
			if a.ready {
				return -1
			}
			return 1
		}
		return cmp.Or(cmp.Compare(a.ip, b.ip), cmp.Compare(a.target, b.target))
	})
	var all strings.Builder
	for _, m := range members {
		fmt.Fprintf(&all, "%q %q %t,", m.ip, m.target, m.ready)
	}
	return members, all.String()
}
