package endpoints

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/backends"
)

func (s subset) render() corev1.EndpointSubset {
	return corev1.EndpointSubset{Ports: s.ports, Addresses: renderMembers(s.ready), NotReadyAddresses: renderMembers(s.unready)}
}

func renderMembers(members []*member) []corev1.EndpointAddress {
	if len(members) == 0 {
		return nil // an empty list has another digest
	}
	addresses := make([]corev1.EndpointAddress, len(members))
	for i, m := range members {
		addresses[i] = corev1.EndpointAddress{IP: m.ip, Hostname: m.hostname, TargetRef: backends.Reference(m.pod)}
		if m.pod.NodeName != "" {
			addresses[i].NodeName = new(m.pod.NodeName)
		}
	}
	return addresses
}

// matches reports whether published is what render gives, in any order.
func (s subset) matches(published corev1.EndpointSubset) bool {
	return samePorts(s.ports, published.Ports) && sameMembers(s.ready, published.Addresses) && sameMembers(s.unready, published.NotReadyAddresses)
}

func samePorts(a, b []corev1.EndpointPort) bool {
	byName := func(ports []corev1.EndpointPort) []corev1.EndpointPort {
		return slices.SortedFunc(slices.Values(ports), func(a, b corev1.EndpointPort) int { return cmp.Compare(a.Name, b.Name) })
	}
	return slices.EqualFunc(byName(a), byName(b), func(a, b corev1.EndpointPort) bool {
		return a.Name == b.Name && a.Port == b.Port && a.Protocol == b.Protocol && ptr.Equal(a.AppProtocol, b.AppProtocol)
	})
}

func sameMembers(members []*member, addresses []corev1.EndpointAddress) bool {
	if len(members) != len(addresses) {
		return false
	}
	if !slices.IsSortedFunc(addresses, compareAddresses) {
		addresses = slices.SortedFunc(slices.Values(addresses), compareAddresses)
	}
	return slices.EqualFunc(members, addresses, func(m *member, address corev1.EndpointAddress) bool {
		return address.IP == m.ip && address.Hostname == m.hostname && ptr.Deref(address.NodeName, "") == m.pod.NodeName &&
			backends.RefersTo(address.TargetRef, m.pod)
	})
}

// compareAddresses is the order of membersOf.
func compareAddresses(a, b corev1.EndpointAddress) int {
	if a.IP != b.IP || a.TargetRef == nil || b.TargetRef == nil {
		return cmp.Compare(a.IP, b.IP)
	}
	return cmp.Compare(a.TargetRef.UID, b.TargetRef.UID)
}
