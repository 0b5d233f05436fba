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

// IngressPath sends everything under prefix to a port of a Service.
func IngressPath(prefix, service string, port int32) networkingv1.HTTPIngressPath {
	return networkingv1.HTTPIngressPath{
		Path:     prefix,
		PathType: new(networkingv1.PathTypePrefix),
		Backend:  networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: service, Port: networkingv1.ServiceBackendPort{Number: port}}},
	}
}
