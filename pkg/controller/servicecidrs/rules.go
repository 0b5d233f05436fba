package servicecidrs

import (
	"net/netip"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
)

// Contains reports whether a range can give out an address. It cannot its first, nor in IPv4 its last.
func Contains(cidr *networkingv1.ServiceCIDR, address netip.Addr) bool {
	return slices.ContainsFunc(cidr.Spec.CIDRs, func(text string) bool {
		prefix, err := netip.ParsePrefix(text)
		return err == nil && prefix.Contains(address) && address != prefix.Masked().Addr() &&
			(address.Is6() || prefix.Contains(address.Next()))
	})
}

// Holds reports whether the IPAddress of this name keeps a terminating range: it lies in that, and in none that stays.
// Stock takes terminating ranges as cover too, so two equal ones that are deleted together strand their addresses.
func Holds(ipAddress string, terminating *networkingv1.ServiceCIDR, all []*networkingv1.ServiceCIDR) bool {
	address, err := netip.ParseAddr(ipAddress)
	return err == nil && Contains(terminating, address) &&
		!slices.ContainsFunc(all, func(other *networkingv1.ServiceCIDR) bool {
			return other.DeletionTimestamp == nil && Contains(other, address)
		})
}
