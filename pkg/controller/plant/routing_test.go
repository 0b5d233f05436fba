package plant

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	plantv1 "github.com/reeve-k8s/reeve/pkg/apis/plant/v1"
	"github.com/reeve-k8s/reeve/pkg/internal/children"
)

// moved is a Plant that has moved from old:80 to new:8080.
var moved = newBlueprint(&plantv1.Plant{
	ObjectMeta: metav1.ObjectMeta{Name: "app"},
	Spec:       plantv1.PlantSpec{Host: "new", ContainerPort: 8080},
	Status:     plantv1.PlantStatus{Applied: plantv1.Applied{Hosts: []string{"old"}, Ports: []int32{80}}},
})

func TestEditServiceFindsItsPort(t *testing.T) {
	// A port is "name:number".
	for live, want := range map[string]string{
		"":                   ":8080",
		":80":                ":8080",
		":81":                ":8080",
		"metrics:9 web:80":   "metrics:9 web:8080",
		"metrics:9":          "metrics:9 plant:8080",
		"web:80 theirs:8080": "theirs:8080",
	} {
		var service corev1.Service
		for port := range strings.FieldsSeq(live) {
			name, number, _ := strings.Cut(port, ":")
			service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: name, Port: intstr.Parse(number).IntVal, Protocol: corev1.ProtocolTCP})
		}
		for range 2 {
			moved.editService(&service)
			var have []string
			for _, port := range service.Spec.Ports {
				have = append(have, fmt.Sprintf("%s:%d", port.Name, port.Port))
			}
			if strings.Join(have, " ") != want {
				t.Errorf("%q: want %q, have %q", live, want, have)
			}
		}
	}
}

func TestEditIngressFindsItsRule(t *testing.T) {
	// A rule is "host/path>service".
	for live, want := range map[string]string{
		"":                        "new/>app",
		"old/>app":                "new/>app",
		"tampered/>app":           "new/>app",
		"alias/>app old/>app":     "alias/>app new/>app",
		"old/>app old/api>theirs": "new/>app old/api>theirs",
		"old/>app new/api>theirs": "new/api>theirs new/>app",
		"other/>theirs":           "other/>theirs new/>app",
	} {
		var ingress networkingv1.Ingress
		for rule := range strings.FieldsSeq(live) {
			host, rest, _ := strings.Cut(rule, "/")
			path, service, _ := strings.Cut(rest, ">")
			paths := &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{children.IngressPath("/"+path, service, 80)}}
			ingress.Spec.Rules = append(ingress.Spec.Rules, networkingv1.IngressRule{Host: host, IngressRuleValue: networkingv1.IngressRuleValue{HTTP: paths}})
		}
		for range 2 {
			moved.editIngress(&ingress)
			var have []string
			for _, rule := range ingress.Spec.Rules {
				for _, path := range rule.HTTP.Paths {
					have = append(have, rule.Host+path.Path+">"+path.Backend.Service.Name)
				}
			}
			if strings.Join(have, " ") != want {
				t.Errorf("%q: want %q, have %q", live, want, have)
			}
		}
	}
}
