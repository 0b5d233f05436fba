package objects

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Custom is a kind of custom resource that accepts any fields.
type Custom struct {
	Kind string
	// Group defaults to test.reeve.dev.
	Group string
	// Scalable and WithStatus choose at most one subresource.
	Scalable, WithStatus bool
}

// GameServer stands in for Agones' CRD, which has no status subresource either.
var GameServer = Custom{Kind: "GameServer", Group: "agones.dev"}

// Resource is where the kind is served.
func (c Custom) Resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: cmp.Or(c.Group, "test.reeve.dev"), Version: "v1", Resource: strings.ToLower(c.Kind) + "s"}
}

// APIVersion is the kind's group and version.
func (c Custom) APIVersion() string { return c.Resource().GroupVersion().String() }

// CRD returns the kind's definition.
func (c Custom) CRD() string {
	subresources := "{}"
	if c.Scalable {
		subresources = "{scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}"
	} else if c.WithStatus {
		subresources = "{status: {}}"
	}
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {plural: %[1]s, kind: %[3]s}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: %[4]s
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`, c.Resource().Resource, c.Resource().Group, c.Kind, subresources)
}

// New returns an object of the kind.
func (c Custom) New(namespace, name string, replicas int32) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": c.APIVersion(), "kind": c.Kind,
		"metadata": map[string]any{"namespace": namespace, "name": name},
		"spec":     map[string]any{"replicas": int64(replicas)},
	}}
}
