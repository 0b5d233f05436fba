package v1

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Translation is a list of resources that MidoNet should hold. Whoever may
// write one, in any namespace, acts as MidoNet's administrator.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=tr
// +kubebuilder:metadata:labels={"controller.reeve.dev/midonet-node-controller=true","controller.reeve.dev/midonet-pod-controller=true","controller.reeve.dev/midonet-service-controller=true","controller.reeve.dev/midonet-endpoints-controller=true","controller.reeve.dev/midonet-pusher-controller=true","controller.reeve.dev/midonet-nodeannotator-controller=true"}
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Applied,type=string,JSONPath=`.status.conditions[?(@.type=="Applied")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Applied")].reason`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Applied")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
type Translation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Resources are created in this order, and deleted in the reverse. Rules of
	// one chain run in the reverse too.
	// +optional
	// +listType=atomic
	Resources []BackendResource `json:"resources,omitempty"`
	// Status is how far MidoNet has followed.
	// +optional
	Status TranslationStatus `json:"status,omitzero"`
}

// TranslationList is a list of Translations.
//
// +kubebuilder:object:root=true
type TranslationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Translation `json:"items"`
}

// Kind is a kind of MidoNet resource.
//
// +kubebuilder:validation:Pattern=`^[A-Z][A-Za-z0-4]*$`
type Kind string

// The kinds that can be applied.
const (
	TunnelZone        Kind = "TunnelZone"
	TunnelZoneHost    Kind = "TunnelZoneHost"
	Router            Kind = "Router"
	Bridge            Kind = "Bridge"
	Port              Kind = "Port"
	PortLink          Kind = "PortLink"
	Route             Kind = "Route"
	Chain             Kind = "Chain"
	Rule              Kind = "Rule"
	HostInterfacePort Kind = "HostInterfacePort"
	MACPort           Kind = "MACPort"
	IPv4MACPair       Kind = "IPv4MACPair"
)

// BackendResource is one resource of MidoNet's REST API.
type BackendResource struct {
	// Kind is TunnelZone, TunnelZoneHost, Router, Bridge, Port, PortLink, Route,
	// Chain, Rule, HostInterfacePort, MACPort or IPv4MACPair.
	Kind Kind `json:"kind"`
	// Parent is the UUID of the resource under which this one is created. It is
	// empty for a TunnelZone, Router, Bridge or Chain.
	// +optional
	// +kubebuilder:validation:Pattern=`^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})?$`
	Parent string `json:"parent"`
	// Body is the request's body: a JSON object on one line.
	// +kubebuilder:validation:Pattern=`^\{.*\}$`
	Body string `json:"body"`
}

// TranslationStatus is what the pusher has done.
type TranslationStatus struct {
	// Conditions holds Applied.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Pushed lists all that MidoNet may hold for this Translation. An entry is
	// written before its resource is sent, and goes once that is deleted.
	// +optional
	// +listType=atomic
	Pushed []PushedResource `json:"pushed,omitempty"`
}

// ResourceID is all that it takes to read or delete a resource.
type ResourceID struct {
	// Kind is the resource's kind.
	Kind Kind `json:"kind"`
	// Parent is the resource's parent.
	// +optional
	// +kubebuilder:validation:Pattern=`^[0-9a-f-]*$`
	Parent string `json:"parent,omitempty"`
	// ID is the last segment of the resource's path, or the port of a PortLink.
	// +kubebuilder:validation:Pattern=`^[0-9a-f][0-9a-f._-]*$`
	ID string `json:"id"`
}

// PushedResource is a resource that may have been sent to MidoNet.
type PushedResource struct {
	ResourceID `json:",inline"`
	// Keys are the keys of its body. Other keys are not the Translation's to change.
	// +optional
	// +listType=atomic
	Keys []string `json:"keys,omitempty"`
}

// ConditionApplied is True once MidoNet has been seen to hold exactly the resources.
const ConditionApplied = "Applied"

// The reasons of the Applied condition.
const (
	// ReasonApplied goes with True.
	ReasonApplied = "Applied"
	// ReasonPending means that the pusher is at work.
	ReasonPending = "Pending"
	// ReasonWaiting means that a resource refers to one that MidoNet lacks.
	ReasonWaiting = "Waiting"
	// ReasonInvalid means that a resource cannot be understood, so nothing is sent.
	ReasonInvalid = "Invalid"
	// ReasonConflict means that something else is in a resource's place.
	ReasonConflict = "Conflict"
	// ReasonRefused means that MidoNet rejected a request.
	ReasonRefused = "Refused"
	// ReasonUnavailable means that MidoNet gave no usable answer.
	ReasonUnavailable = "Unavailable"
)

// Reason returns the reason of the Applied condition, or ReasonPending if the
// pusher has not reported on this generation.
func (t *Translation) Reason() string {
	condition := meta.FindStatusCondition(t.Status.Conditions, ConditionApplied)
	if condition == nil || condition.ObservedGeneration != t.Generation {
		return ReasonPending
	}
	return condition.Reason
}

// IsApplied reports whether t exists, is applied, and is not being deleted.
func (t *Translation) IsApplied() bool {
	return t != nil && t.DeletionTimestamp == nil && t.Reason() == ReasonApplied
}
