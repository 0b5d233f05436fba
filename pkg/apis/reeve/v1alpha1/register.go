// Package v1alpha1 is Reeve's own API: node repair policies and their records.
//
// +kubebuilder:object:generate=true
// +groupName=reeve.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Where the package's kinds are served.
var (
	GroupVersion       = schema.GroupVersion{Group: "reeve.dev", Version: "v1alpha1"}
	NodeRepairPolicies = GroupVersion.WithResource("noderepairpolicies")
	NodeRepairs        = GroupVersion.WithResource("noderepairs")
)

// Annotations that people set.
const (
	// SkipRepairAnnotation on a Node vetoes its repair, unless its value is false.
	SkipRepairAnnotation = "reeve.dev/skip-repair"
	// RepairNowAnnotation, true on a Node, asks for its repair whatever its health.
	RepairNowAnnotation = "reeve.dev/repair-now"
	// ResetBackoffAnnotation on a policy forgets its groups' failures each time its value changes.
	ResetBackoffAnnotation = "reeve.dev/reset-backoff"
)

// AddToScheme registers the package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &NodeRepairPolicy{}, &NodeRepairPolicyList{}, &NodeRepair{}, &NodeRepairList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
