// Package v1 is the Translation API. It is that of midonet-kube-controllers,
// with a status added.
//
// +kubebuilder:object:generate=true
// +groupName=midonet.org
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resource is where Translations are served.
var Resource = schema.GroupVersionResource{Group: "midonet.org", Version: "v1", Resource: "translations"}

// AddToScheme registers the package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(Resource.GroupVersion(), &Translation{}, &TranslationList{})
	metav1.AddToGroupVersion(scheme, Resource.GroupVersion())
	return nil
}

// The metadata of Translations.
const (
	// OwnerUIDLabel holds the UID of the object that a Translation was made from.
	OwnerUIDLabel = "midonet.org/owner-uid"
	// GlobalLabel marks the Translations that belong to the cluster as a whole.
	GlobalLabel = "midonet.org/global"
	// Finalizer keeps a Translation until its resources are gone from MidoNet.
	Finalizer = "midonet.org/deleter"
)

// The annotations of Nodes. Pods have MACAddressAnnotation too.
const (
	HostIDAnnotation           = "midonet.org/host-id"
	TunnelZoneIDAnnotation     = "midonet.org/tunnel-zone-id"
	TunnelEndpointIPAnnotation = "midonet.org/tunnel-endpoint-ip"
	MACAddressAnnotation       = "midonet.org/mac-address"
)
