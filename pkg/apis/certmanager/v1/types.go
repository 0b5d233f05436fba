// Package v1 holds the fields of cert-manager's Certificate that Reeve reads and
// sets. Change a Certificate by patch: an update would erase all other fields.
//
// +kubebuilder:object:generate=true
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resource is where Certificates are served.
var Resource = schema.GroupVersionResource{Group: "cert-manager.io", Version: "v1", Resource: "certificates"}

// AddToScheme registers the package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(Resource.GroupVersion(), &Certificate{}, &CertificateList{})
	metav1.AddToGroupVersion(scheme, Resource.GroupVersion())
	return nil
}

// CertificateList is a list of Certificates.
//
// +kubebuilder:object:root=true
type CertificateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Certificate `json:"items"`
}

// Certificate asks cert-manager for a certificate.
//
// +kubebuilder:object:root=true
type Certificate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   CertificateSpec   `json:"spec"`
	Status CertificateStatus `json:"status,omitzero"`
}

// CertificateSpec describes the certificate.
type CertificateSpec struct {
	SecretName string          `json:"secretName"`
	DNSNames   []string        `json:"dnsNames,omitempty"`
	IssuerRef  IssuerReference `json:"issuerRef"`
}

// IssuerReference names who signs it.
type IssuerReference struct {
	Name  string `json:"name"`
	Kind  string `json:"kind,omitempty"`
	Group string `json:"group,omitempty"`
}

// CertificateStatus is how far cert-manager has got.
type CertificateStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
