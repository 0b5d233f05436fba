package children

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SetAnnotations sets the wanted annotations, and removes those that the parent
// set before and no longer wants. It leaves all others.
func SetAnnotations(meta *metav1.ObjectMeta, wanted map[string]string, before []string) {
	for _, key := range before {
		delete(meta.Annotations, key)
	}
	for key, value := range wanted {
		metav1.SetMetaDataAnnotation(meta, key, value)
	}
}

// Item returns the parent's item in a list to which others may add: the first
// that passes the first test that any passes, or else a new one at the end.
func Item[T any](list *[]T, tests ...func(T) bool) *T {
	for _, test := range tests {
		if i := slices.IndexFunc(*list, test); i >= 0 {
			return &(*list)[i]
		}
	}
	*list = append(*list, *new(T))
	return &(*list)[len(*list)-1]
}

// Merge puts the wanted items, in their order, into the places that the
// parent's items hold in live. Others' items keep their places.
func Merge[T any](live, wanted []T, isOurs func(index int, item T) bool) []T {
	var merged []T
	for i, item := range live {
		if !isOurs(i, item) {
			merged = append(merged, item)
		} else if len(wanted) > 0 {
			merged, wanted = append(merged, wanted[0]), wanted[1:]
		}
	}
	return append(merged, wanted...)
}

// DropPaths removes paths from an Ingress's rules, and each rule that this empties.
func DropPaths(rules []networkingv1.IngressRule, drop func(host string, path networkingv1.HTTPIngressPath) bool) []networkingv1.IngressRule {
	return slices.DeleteFunc(rules, func(rule networkingv1.IngressRule) bool {
		if rule.HTTP == nil {
			return false
		}
		rule.HTTP.Paths = slices.DeleteFunc(rule.HTTP.Paths, func(path networkingv1.HTTPIngressPath) bool { return drop(rule.Host, path) })
		return len(rule.HTTP.Paths) == 0
	})
}

// IngressPath sends everything under prefix to a port of a Service.
func IngressPath(prefix, service string, port int32) networkingv1.HTTPIngressPath {
	return networkingv1.HTTPIngressPath{
		Path:     prefix,
		PathType: new(networkingv1.PathTypePrefix),
		Backend:  networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: service, Port: networkingv1.ServiceBackendPort{Number: port}}},
	}
}
