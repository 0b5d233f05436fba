package gameserveringress

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/children"
)

// httpRoutes is the kind of route that is an HTTPRoute.
var httpRoutes = routeKind[*gatewayv1.HTTPRoute]{edit: editHTTPRoute, isAdmitted: httpRouteIsAdmitted, leadsTo: httpRouteLeadsTo}

// first returns the first item of a list, which is the controller's. Others may add more.
func first[T any](list *[]T) *T {
	return children.Item(list, func(T) bool { return true })
}

// optional returns nil for an empty value.
func optional[T ~string](value string) *T {
	if value == "" {
		return nil
	}
	return new(T(value))
}

func editHTTPRoute(r routeRequest, service string, route *gatewayv1.HTTPRoute) {
	spec := &route.Spec
	parent := first(&spec.ParentRefs)
	parent.Group, parent.Kind = new(gatewayv1.Group(gatewayv1.GroupName)), new(gatewayv1.Kind("Gateway"))
	parent.Name = gatewayv1.ObjectName(r.gateway.name)
	parent.Namespace, parent.SectionName = optional[gatewayv1.Namespace](r.gateway.namespace), optional[gatewayv1.SectionName](r.gateway.section)

	spec.Hostnames = nil
	for _, domain := range r.domains {
		spec.Hostnames = append(spec.Hostnames, gatewayv1.Hostname(r.host(domain)))
	}

	rule := first(&spec.Rules)
	first(&rule.Matches).Path = &gatewayv1.HTTPPathMatch{Type: new(gatewayv1.PathMatchPathPrefix), Value: new(r.path())}
	backend := first(&rule.BackendRefs)
	backend.BackendObjectReference = gatewayv1.BackendObjectReference{
		Group: new(gatewayv1.Group(corev1.GroupName)), Kind: new(gatewayv1.Kind("Service")), Name: gatewayv1.ObjectName(service), Port: new(r.port),
	}
	backend.Weight = cmp.Or(backend.Weight, new(int32(1))) // as the server would, so that its answer is no surprise

	withRecord(&route.ObjectMeta, r.annotations, func(record *applied) { editRewrite(r.stripPrefix, rule, record) })
}

func editRewrite(wanted bool, rule *gatewayv1.HTTPRouteRule, record *applied) {
	isRewrite := func(filter gatewayv1.HTTPRouteFilter) bool { return filter.Type == gatewayv1.HTTPRouteFilterURLRewrite }
	if !wanted {
		if record.Rewrite {
			rule.Filters, record.Rewrite = slices.DeleteFunc(rule.Filters, isRewrite), false
		}
		return
	}
	filter := children.Item(&rule.Filters, isRewrite)
	filter.Type, filter.URLRewrite = gatewayv1.HTTPRouteFilterURLRewrite, cmp.Or(filter.URLRewrite, &gatewayv1.HTTPURLRewriteFilter{})
	strip := &gatewayv1.HTTPPathModifier{Type: gatewayv1.PrefixMatchHTTPPathModifier, ReplacePrefixMatch: new("/")}
	if !equality.Semantic.DeepEqual(filter.URLRewrite.Path, strip) {
		filter.URLRewrite.Path, record.Rewrite = strip, true
	}
}

// httpRouteIsAdmitted asks the route's first parent, at the current generation.
func httpRouteIsAdmitted(route *gatewayv1.HTTPRoute) bool {
	if len(route.Spec.ParentRefs) == 0 {
		return false
	}
	// A proxy may report the parent with its namespace filled in.
	identify := func(parent gatewayv1.ParentReference) gatewayReference {
		return gatewayReference{
			name:      string(parent.Name),
			namespace: cmp.Or(string(ptr.Deref(parent.Namespace, "")), route.Namespace),
			section:   string(ptr.Deref(parent.SectionName, "")),
		}
	}
	return slices.ContainsFunc(route.Status.Parents, func(status gatewayv1.RouteParentStatus) bool {
		holds := func(name gatewayv1.RouteConditionType) bool {
			condition := meta.FindStatusCondition(status.Conditions, string(name))
			return condition != nil && condition.Status == metav1.ConditionTrue && condition.ObservedGeneration == route.Generation
		}
		return identify(status.ParentRef) == identify(route.Spec.ParentRefs[0]) && holds(gatewayv1.RouteConditionAccepted) && holds(gatewayv1.RouteConditionResolvedRefs)
	})
}

func httpRouteLeadsTo(route *gatewayv1.HTTPRoute, service *corev1.Service) bool {
	return slices.ContainsFunc(route.Spec.Rules, func(rule gatewayv1.HTTPRouteRule) bool {
		return slices.ContainsFunc(rule.BackendRefs, func(backend gatewayv1.HTTPBackendRef) bool {
			local := backend.Namespace == nil || string(*backend.Namespace) == service.Namespace
			return local && ptr.Deref(backend.Group, "") == "" && ptr.Deref(backend.Kind, "Service") == "Service" &&
				string(backend.Name) == service.Name && hasPort(service, intstr.FromInt32(ptr.Deref(backend.Port, 0)))
		})
	})
}
