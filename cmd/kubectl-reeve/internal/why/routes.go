package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
)

const titleNoProxy = "no proxy has said that it serves these routes"

func (q *inquiry) ingress(ingress *networkingv1.Ingress) (Verdict, error) {
	backends := []*networkingv1.IngressBackend{ingress.Spec.DefaultBackend}
	for _, rule := range ingress.Spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			backends = append(backends, &path.Backend)
		}
	}
	var causes []Cause
	seen := sets.New[networkingv1.IngressServiceBackend]()
	for _, backend := range backends {
		switch {
		case backend == nil:
		case backend.Service == nil:
			causes = append(causes, note("OtherBackend", "a backend is no Service, and is not judged"))
		case !seen.Has(*backend.Service):
			seen.Insert(*backend.Service)
			causes = append(
				causes,
				q.routeBackend(
					"ingress",
					ingress,
					cache.NewObjectName(ingress.Namespace, backend.Service.Name),
					backend.Service.Port,
				)...)
		}
	}
	causes = append(causes, q.missingCertificates(ingress)...)
	if len(ingress.Status.LoadBalancer.Ingress) == 0 {
		causes = append(causes, q.unadmitted(ingress))
	}
	return decide(because("Routed", "ingress %s has an address, and its Services have ready endpoints", nameOf(ingress)),
		because("NoRoute", "ingress %s may not serve all its paths", nameOf(ingress)), causes), nil
}

// missingCertificates reads only the metadata of an Ingress's TLS Secrets. An entry with no name asks for the proxy's own.
func (q *inquiry) missingCertificates(ingress *networkingv1.Ingress) (causes []Cause) {
	names := sets.New[string]()
	for _, tls := range ingress.Spec.TLS {
		names.Insert(tls.SecretName)
	}
	kubectl := kubectlIn(ingress.Namespace)
	issued := cmp.Or(
		ingress.Annotations["cert-manager.io/issuer"],
		ingress.Annotations["cert-manager.io/cluster-issuer"],
	) != ""
	for _, name := range sets.List(names.Delete("")) {
		missing := because("SecretMissing", "Secret %s/%s does not exist", ingress.Namespace, name).shared()
		switch secret, err := secrets.get(q, ingress.Namespace, name); {
		case err != nil:
			causes = append(causes, unseen("its TLS Secret "+name, err))
			continue
		case secret != nil:
			continue
		case issued:
			missing = missing.try("%s describe %s  # cert-manager is to issue it", kubectl, text.Word("certificate/"+name))
		default:
			missing = missing.try("%s create secret tls %s --cert=CERT_FILE --key=KEY_FILE", kubectl, text.Word(name))
		}
		if unissued := q.plantCertificate(ingress); len(unissued) > 0 {
			missing = missing.try("").from(unissued...)
		}
		causes = append(causes, because("NoCertificate", "it has no certificate for TLS").from(missing))
	}
	return causes
}

// unadmitted looks at the class of an Ingress that has no address. Some proxies serve one and never say so.
func (q *inquiry) unadmitted(ingress *networkingv1.Ingress) Cause {
	cause := because("NotAdmitted", "no proxy has given it an address").titled(titleNoProxy).asMinor()
	classes, err := ingressClasses.in(q, "")
	setClass := command(
		"patch",
		"ingress",
		ingress,
	) + ` -p '{"spec":{"ingressClassName":"CLASS"}}'  # kubectl get ingressclass lists them`
	setClass = editParentOr(setClass, ingress, classSource)
	switch name := ingress.Spec.IngressClassName; {
	case err != nil:
		return cause.from(unseen("its class", err))
	case name != nil && len(named(classes, *name)) == 0:
		return cause.from(because("ClassMissing", "IngressClass %s does not exist", *name).shared().try("%s", setClass))
	case name == nil && ingress.Annotations["kubernetes.io/ingress.class"] == "":
		return cause.from(because("NoClass", "it names no IngressClass").try("%s", setClass))
	}
	return cause
}

// routeBackend follows one backend of an Ingress or an HTTPRoute.
func (q *inquiry) routeBackend(
	kind string,
	route metav1.Object,
	key cache.ObjectName,
	port networkingv1.ServiceBackendPort,
) []Cause {
	edit := command("edit", kind, route)
	if wrong := q.missingPort(key, port, editParentOr(edit, route, portSource)); wrong != nil {
		return wrong
	}
	ifMissing := edit + "  # or create the Service"
	if parent, found := parentOf(route); found {
		ifMissing = parent.command("describe", "") + "  # Reeve is to make the Service"
	}
	return q.backend(key.Namespace, key.Name, ifMissing)
}

// missingPort has one cause if a Service exists and lacks the port that something sends requests to.
func (q *inquiry) missingPort(key cache.ObjectName, port networkingv1.ServiceBackendPort, edit string) []Cause {
	service, _ := services.get(q, key.Namespace, key.Name) // backend reports any error
	if service != nil && service.Spec.Type != corev1.ServiceTypeExternalName &&
		!slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool {
			return p.Port == port.Number || port.Name != "" && p.Name == port.Name
		}) {
		var ports []string
		for _, p := range service.Spec.Ports {
			ports = append(ports, strings.TrimSpace(fmt.Sprint(p.Port, " ", p.Name)))
		}
		return []Cause{
			because(
				"NoSuchPort",
				"service %s has no port %s, only %s",
				key,
				cmp.Or(port.Name, fmt.Sprint(port.Number)),
				cmp.Or(text.Few(ports), "none"),
			).
				shared().
				try("%s", edit),
		}
	}
	return nil
}

// backend follows a Service that something sends requests to. ifMissing is the advice for one that does not exist.
func (q *inquiry) backend(namespace, name, ifMissing string) []Cause {
	service, err := services.get(q, namespace, name)
	if err != nil {
		return []Cause{unseen("its Service", err)}
	} else if service == nil {
		return []Cause{
			because("ServiceMissing", "service %s/%s does not exist", namespace, name).shared().try("%s", ifMissing),
		}
	}
	verdict, err := q.endpoints(service)
	return link("its Service's endpoints", verdict, err)
}

func (q *inquiry) httpRoute(route *gatewayv1.HTTPRoute) (Verdict, error) {
	var causes []Cause
	seen := sets.New[string]()
	for _, rule := range route.Spec.Rules {
		for _, ref := range rule.BackendRefs {
			key := cache.NewObjectName(string(ptr.Deref(ref.Namespace, gatewayv1.Namespace(route.Namespace))), string(ref.Name))
			port := networkingv1.ServiceBackendPort{Number: ptr.Deref(ref.Port, 0)}
			switch id := fmt.Sprint(key, port); {
			case ptr.Deref(ref.Kind, "Service") != "Service" || ptr.Deref(ref.Group, "") != "":
				causes = append(causes, note("OtherBackend", "backend %s is no Service, and is not judged", key))
			case !seen.Has(id) && ptr.Deref(ref.Weight, 1) > 0:
				seen.Insert(id)
				causes = append(causes, q.routeBackend("httproute", route, key, port)...)
			}
		}
	}
	for _, refusal := range routeRefusals(route) {
		refusal.Note = anyHolds(causes) && strings.Contains(refusal.Message, string(gatewayv1.RouteReasonBackendNotFound))
		causes = append(causes, refusal)
	}
	if len(route.Spec.ParentRefs) == 0 {
		causes = append(causes, because("NoParent", "it names no Gateway").try("%s", editGateway(route)))
	}
	for _, ref := range route.Spec.ParentRefs {
		causes = append(causes, q.parent(route, ref)...)
	}
	return decide(because("Routed", "httproute %s is accepted, and its Services have ready endpoints", nameOf(route)),
		because("NoRoute", "httproute %s may not serve all its rules", nameOf(route)), causes), nil
}

func editGateway(route *gatewayv1.HTTPRoute) string {
	return editParentOr(command("edit", "httproute", route), route, gatewaySource)
}

// routeRefusals are the proxies' words about the present spec.
func routeRefusals(route *gatewayv1.HTTPRoute) (causes []Cause) {
	for _, parent := range route.Status.Parents {
		for _, c := range parent.Conditions {
			if c.Status == metav1.ConditionFalse && c.ObservedGeneration == route.Generation {
				causes = append(
					causes,
					because(
						"RouteRefused",
						"Gateway %s refuses HTTPRoute %s (%s)",
						parent.ParentRef.Name,
						nameOf(route),
						detail(c.Reason, c.Message),
					).
						titled("Gateway %s refuses routes of namespace %s (%s)", parent.ParentRef.Name, route.Namespace, c.Reason),
				)
			}
		}
	}
	return causes
}

// parent says what is wrong with a route's Gateway, or that it has not answered.
func (q *inquiry) parent(route *gatewayv1.HTTPRoute, ref gatewayv1.ParentReference) (causes []Cause) {
	key := cache.NewObjectName(string(ptr.Deref(ref.Namespace, gatewayv1.Namespace(route.Namespace))), string(ref.Name))
	if ptr.Deref(ref.Kind, "Gateway") == "Gateway" {
		gateway, err := gateways.get(q, key.Namespace, key.Name)
		if err != nil {
			causes = append(causes, unseen("its Gateway", err))
		} else if gateway == nil {
			return []Cause{
				because("GatewayMissing", "Gateway %s does not exist", key).shared().try("%s", editGateway(route)),
			}
		} else if c := meta.FindStatusCondition(gateway.Status.Conditions, string(gatewayv1.GatewayConditionProgrammed)); c != nil && c.Status == metav1.ConditionFalse {
			return []Cause{
				because("GatewayNotProgrammed", "Gateway %s is not programmed (%s)", key, detail(c.Reason, c.Message)).shared(),
			}
		}
	}
	if !slices.ContainsFunc(route.Status.Parents, func(parent gatewayv1.RouteParentStatus) bool {
		accepted := meta.FindStatusCondition(parent.Conditions, string(gatewayv1.RouteConditionAccepted))
		return parent.ParentRef.Name == ref.Name && accepted != nil && accepted.Status != metav1.ConditionUnknown &&
			accepted.ObservedGeneration == route.Generation
	}) {
		causes = append(
			causes,
			because(
				"NotAdmitted",
				"the controller of %s has not judged its present spec",
				key,
			).titled("the controller of %s does not answer", key),
		)
	}
	return causes
}
