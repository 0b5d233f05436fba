package layout

import (
	"fmt"
	"net/netip"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
)

var protocolNumbers = map[corev1.Protocol]int{corev1.ProtocolTCP: 6, corev1.ProtocolUDP: 17}

// Translates reports whether MidoNet's NAT handles protocol.
func Translates(protocol corev1.Protocol) bool { return protocolNumbers[protocol] != 0 }

// Service is what the layout needs to know of a Service.
type Service struct {
	Namespace, Name string
	ClusterIP       netip.Addr
	// Ports have protocols that MidoNet translates.
	Ports []corev1.ServicePort
}

func (s Service) portKey(port corev1.ServicePort) string {
	return s.Namespace + "/" + s.Name + "/" + port.Name
}

func (l Layout) portChain(service Service, port corev1.ServicePort) uuid.UUID {
	return l.id("ServicePort", service.portKey(port))
}

// Service returns a chain for each port, and the rules that send the port's packets there.
func (l Layout) Service(service Service) []Translation {
	all := []Translation{translation("service", service.Name)}
	for _, port := range service.Ports {
		portChain, protocol := l.portChain(service, port), protocolNumbers[port.Protocol]
		all[0].Resources = append(all[0].Resources, l.chain(portChain, "KUBE-SVC-"+service.portKey(port)))

		key := fmt.Sprintf("%s/%s/%d/%d", service.portKey(port), service.ClusterIP, protocol, port.Port)
		match := jump(l.id("ServicePortSub", key), portChain)
		match.DlType, match.NwProto = etherTypeIPv4, protocol
		match.NwDstAddress, match.NwDstLength = service.ClusterIP, hostLength
		match.TpDst = portRange{Start: port.Port, End: port.Port}
		all = append(all, translation("service-port", key, under(l.services, match)))
	}
	return all
}
