// Package v1 is the Plant API. It is plant-operator's, with additions.
//
// +kubebuilder:object:generate=true
// +groupName=operator.fhivemind.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resource is where Plants are served.
var Resource = schema.GroupVersionResource{Group: "operator.fhivemind.io", Version: "v1", Resource: "plants"}

// AddToScheme registers the package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(Resource.GroupVersion(), &Plant{}, &PlantList{})
	metav1.AddToGroupVersion(scheme, Resource.GroupVersion())
	return nil
}
