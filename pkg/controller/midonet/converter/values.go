package converter

import (
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
)

// annotation returns a value without the spaces and line ends that people leave around it.
func annotation(obj metav1.Object, key string) (value string, present bool) {
	value, present = obj.GetAnnotations()[key]
	return strings.TrimSpace(value), present
}

func badAnnotation(key, value, want string) error {
	return fmt.Errorf("annotation %s: %q is not %s", key, value, want)
}

func readUUID(key, value string) (uuid.UUID, error) {
	id, err := uuid.Parse(value)
	if err != nil || id == uuid.Nil {
		return uuid.Nil, badAnnotation(key, value, "a UUID")
	}
	return id, nil
}

func readHost(node *corev1.Node) (uuid.UUID, error) {
	value, present := annotation(node, midonetv1.HostIDAnnotation)
	if !present {
		return uuid.Nil, fmt.Errorf("annotation %s is missing", midonetv1.HostIDAnnotation)
	}
	return readUUID(midonetv1.HostIDAnnotation, value)
}

// readMAC returns nil if obj has no MAC annotation.
func readMAC(obj metav1.Object) (net.HardwareAddr, error) {
	value, present := annotation(obj, midonetv1.MACAddressAnnotation)
	if !present {
		return nil, nil
	}
	mac, err := net.ParseMAC(value)
	if err != nil || len(mac) != 6 {
		return nil, badAnnotation(midonetv1.MACAddressAnnotation, value, "an Ethernet address")
	}
	return mac, nil
}

func sameAnnotations(a, b metav1.Object, keys ...string) bool {
	for _, key := range keys {
		valueA, inA := annotation(a, key)
		if valueB, inB := annotation(b, key); valueA != valueB || inA != inB {
			return false
		}
	}
	return true
}

// ipv4 parses text. Anything but an IPv4 address gives an invalid one, and a notice about field.
func ipv4(field, text string, notices *[]notice.Notice) netip.Addr {
	address, err := netip.ParseAddr(text)
	if address = address.Unmap(); err != nil || !address.Is4() {
		*notices = append(*notices, unsupported("%s: %q is ignored: MidoNet routes and translates only IPv4 addresses", field, text))
		return netip.Addr{}
	}
	return address
}
