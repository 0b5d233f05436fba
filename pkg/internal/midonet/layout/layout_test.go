package layout

import (
	"encoding/json"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// The values that are wanted were computed with the logic of midonet-kube-controllers.
func TestWorkedExamples(t *testing.T) {
	l, host := New("midonetkube"), uuid.New()
	node := l.Node(Node{
		Name: "node1", Host: host, PodCIDR: netip.MustParsePrefix("10.1.0.0/24"),
		Addresses: []NodeAddress{{corev1.NodeInternalIP, netip.MustParseAddr("192.0.2.10")}},
	})
	pod := l.Pod(Pod{Namespace: "default", Name: "web-0", Node: "node1", Host: host, MAC: net.HardwareAddr{10, 0x58, 10, 1, 0, 5}, IP: netip.MustParseAddr("10.1.0.5")})
	dns := l.Service(Service{"kube-system", "kube-dns", netip.MustParseAddr("10.96.0.10"), []corev1.ServicePort{{Name: "dns", Port: 53, Protocol: corev1.ProtocolUDP}}})
	api := l.Service(Service{"default", "kubernetes", netip.MustParseAddr("10.96.0.1"), []corev1.ServicePort{{Port: 443, Protocol: corev1.ProtocolTCP}}})

	for _, test := range []struct{ have, want string }{
		{l.space.String(), "b6b0f75c-b219-5240-baf8-77c92a28663e"},
		{l.main.String(), "23b6f94b-2fb5-55b0-9614-3cbb6d6dc17f"},
		{l.services.String(), "8ba7d5a7-f323-53d4-8522-ddb2c7158ef0"},
		{l.router.String(), "21607839-c6b4-5b98-8aa1-89a1aab61bca"},
		{l.zone.String(), "51329ede-9b0f-5923-98ee-bf4ef08af54f"},

		{node[0].Name, "node.4.node1"},
		{node[0].Resources[1].Parent, "d1c5f0f1-d501-5330-b521-b2daaf3d238b"},
		{node[0].Resources[2].Body, `{"id":"78181522-c44d-52e7-96c9-801b2f7d5f66","type":"Router","portSubnet":["10.1.0.1/24"],"portMac":"ac:ca:ba:ca:12:f3"}`},
		{node[0].Resources[4].Body, `{"portId":null,"peerId":"78181522-c44d-52e7-96c9-801b2f7d5f66"}`},
		{node[0].Resources[7].Body, `{"hostId":"` + host.String() + `","portId":"3779194d-91e0-51d0-98e0-9adc61e6ffc0","interfaceName":"midokube-mido"}`},
		{node[1].Name, "node-address.4.node1-internalip-192.0.2.10-0f48ef8b45a088930611439a34ac2a171dfccac8"},
		{node[1].Resources[0].Body, `{"id":"7823e060-8ada-57ea-a789-a462c41660bc","dstNetworkAddr":"192.0.2.10","dstNetworkLength":32,"nextHopGateway":"10.1.0.2",` +
			`"nextHopPort":"78181522-c44d-52e7-96c9-801b2f7d5f66","srcNetworkAddr":"0.0.0.0","srcNetworkLength":0,"type":"Normal"}`},

		{pod[0].Name, "pod.4.web-0"},
		{pod[0].Resources[1].Body, `{"hostId":"` + host.String() + `","portId":"0e646980-2007-550e-bb96-44dc505bd784","interfaceName":"mido24d07f86e30"}`},
		{pod[1].Name, "pod-mac.4.web-0-mac-0a580a010005-3acf8780917c8273c0a04fbb84172cb3c73e8800"},
		{pod[2].Name, "pod-arp.4.web-0-ip-10.1.0.5-0a580a010005-9ebc036924d79d890aaa67b7293652f0860ee0bf"},

		{dns[0].Name, "service.4.kube-dns"},
		{dns[1].Name, "service-port.4.kube-system-kube-dns-dns-10.96.0.10-17-53-8141172069fe09661b2f339c575cd43d74b0e64c"},
		{dns[1].Resources[0].Body, `{"id":"d8a9f4fa-6d59-533f-869a-db99e99d7157","type":"jump","dlType":2048,"nwDstAddress":"10.96.0.10","nwDstLength":32,"nwProto":17,` +
			`"tpDst":{"start":53,"end":53},"jumpChainId":"2f5e38d5-fe35-5644-9ff9-3f92887c3457"}`},
		{api[0].Resources[0].Body, `{"id":"40bf18e6-a280-59f9-a428-3962b7627687","tenantId":"midonetkube","name":"KUBE-SVC-default/kubernetes/"}`},
		{api[1].Name, "service-port.4.default-kubernetes--10.96.0.1-6-443-612532a4b8210154453b6f51b6b6af4b8601626e"},

		{name(legacyPrefix, "kube-dns/dns/10.96.0.10/10.1.0.24/53/UDP"), "endpoints-port.4.kube-dns-dns-10.96.0.10-10.1.0.24-53-udp-8801e9eb6789264eff26cbf4c4c1516896b89f3e"},
		{l.id("Endpoint", "kube-dns/dns/10.96.0.10/10.1.0.24/53/UDP").String(), "37b8ac49-c8d8-57b8-a56d-d5d21d4a7338"},
		{objectName("Foo.Bar"), "foo.bar-84625620bc9d2c2a323e78a21663b3b1efe9c35f"},
		{podInterface("foo/bar"), "mido17cdeaefa5c"},
		{routerPortMAC("hey"), "ac:ca:ba:fa:69:0b"},
	} {
		if test.have != test.want {
			t.Errorf("want %s\nhave %s", test.want, test.have)
		}
	}
}

func TestOnlyOverlongNamesAreShortened(t *testing.T) {
	seen := map[string]bool{}
	for length := 205; length < 260; length++ {
		for _, start := range []string{"a", "aa", "a/a", "a/aa"} {
			raw := (start + strings.Repeat(".a", 150))[:length-1] + "z"
			have := objectName(raw)
			if problems := validation.IsDNS1123Subdomain(have); len(problems) > 0 || seen[have] {
				t.Errorf("%s gives %s, which is taken or invalid: %v", raw, have, problems)
			}
			seen[have] = true
			unshortened := raw
			if strings.Contains(raw, "/") {
				unshortened = strings.ReplaceAll(raw, "/", "-") + "-" + digest(raw)
			}
			if len(unshortened) <= 253 && have != unshortened {
				t.Errorf("%s fits, but became %s", unshortened, have)
			}
		}
	}
}

func TestABalancerOfThousandsIsFarBelowEtcdsLimit(t *testing.T) {
	backends := []netip.AddrPort{netip.MustParseAddrPort("100.100.100.100:65535")}
	for len(backends) < MaxBackends {
		backends = append(backends, backends[0]) // each as long as one can be
	}
	stored, err := json.Marshal(New("t").Balancer(Service{Name: "s", ClusterIP: netip.MustParseAddr("10.96.0.9")}, corev1.ServicePort{}, backends))
	if err != nil || len(stored) > 600<<10 {
		t.Errorf("%d bytes, %v", len(stored), err)
	}
}
