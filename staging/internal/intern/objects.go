package intern

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	yes, no          = new(true), new(false)
	sharedNames      recent[string, *string]
	sharedReferences recent[corev1.ObjectReference, *corev1.ObjectReference]
)

// Object interns what a freshly decoded object has in common with others, and with the references to it.
func Object(obj metav1.Object) {
	meta(obj)
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		selector(obj.Spec.Selector)
		for i := range obj.Status.Conditions {
			c := &obj.Status.Conditions[i]
			c.Type, c.Status, c.Reason, c.Message = String(c.Type), String(c.Status), String(c.Reason), String(c.Message)
		}
	case *appsv1.ReplicaSet:
		selector(obj.Spec.Selector)
	case *corev1.Service:
		obj.Spec.Selector = Map(obj.Spec.Selector)
	case *discoveryv1.EndpointSlice:
		obj.Endpoints = endpoints(obj.Endpoints)
	case *corev1.Endpoints:
		for i := range obj.Subsets {
			s := &obj.Subsets[i]
			s.Addresses, s.NotReadyAddresses = addresses(s.Addresses), addresses(s.NotReadyAddresses)
		}
	}
}

func meta(obj metav1.Object) {
	obj.SetNamespace(String(obj.GetNamespace()))
	obj.SetName(String(obj.GetName()))
	obj.SetUID(String(obj.GetUID()))
	obj.SetLabels(Map(obj.GetLabels()))
	obj.SetAnnotations(Map(obj.GetAnnotations()))
	owners := obj.GetOwnerReferences()
	for i := range owners {
		o := &owners[i]
		o.APIVersion, o.Kind, o.Name, o.UID = String(o.APIVersion), String(o.Kind), String(o.Name), String(o.UID)
	}
}

func selector(s *metav1.LabelSelector) {
	if s != nil {
		s.MatchLabels = Map(s.MatchLabels)
	}
}

func boolean(b *bool) *bool {
	switch {
	case b == nil:
		return nil
	case *b:
		return yes
	default:
		return no
	}
}

func name(s *string) *string {
	if s == nil {
		return nil
	}
	return sharedNames.share(*s, func() *string { return new(String(*s)) })
}

// reference lets a pod's entry in a slice and that in the Endpoints point to one target.
func reference(ref *corev1.ObjectReference) *corev1.ObjectReference {
	if ref == nil {
		return nil
	}
	return sharedReferences.share(*ref, func() *corev1.ObjectReference {
		shared := *ref
		shared.Kind, shared.Namespace = String(ref.Kind), String(ref.Namespace)
		shared.Name, shared.UID = String(ref.Name), String(ref.UID)
		return &shared
	})
}

// endpoints also gives back the spare room that decoding has left in the list.
func endpoints(decoded []discoveryv1.Endpoint) []discoveryv1.Endpoint {
	shared := slices.Clone(decoded)
	for i := range shared {
		e := &shared[i]
		e.TargetRef, e.NodeName, e.Zone = reference(e.TargetRef), name(e.NodeName), name(e.Zone)
		for j, address := range e.Addresses {
			e.Addresses[j] = String(address)
		}
		c := &e.Conditions
		c.Ready, c.Serving, c.Terminating = boolean(c.Ready), boolean(c.Serving), boolean(c.Terminating)
	}
	return shared
}

func addresses(decoded []corev1.EndpointAddress) []corev1.EndpointAddress {
	shared := slices.Clone(decoded)
	for i := range shared {
		a := &shared[i]
		a.IP, a.TargetRef, a.NodeName = String(a.IP), reference(a.TargetRef), name(a.NodeName)
	}
	return shared
}
