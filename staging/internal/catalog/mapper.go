package catalog

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Mapper answers from the catalog's newest picture, and never sends a request.
type Mapper struct {
	catalog *Catalog
}

// Mapper returns the catalog's REST mapper.
func (c *Catalog) Mapper() Mapper { return Mapper{catalog: c} }

func (m Mapper) now() meta.RESTMapper { return m.catalog.current.Load().mapper() }

// ScaleForResource implements scale.ScaleKindResolver.
func (m Mapper) ScaleForResource(resource schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	scale, served := m.catalog.current.Load().find(resource.GroupVersion().WithResource(resource.Resource + "/scale"))
	if !served {
		return schema.GroupVersionKind{}, fmt.Errorf("%s has no scale subresource", resource.GroupResource())
	}
	if scale.Version == "" {
		return resource.GroupVersion().WithKind(scale.Kind), nil
	}
	return schema.GroupVersionKind{Group: scale.Group, Version: scale.Version, Kind: scale.Kind}, nil
}

// KindFor implements meta.RESTMapper.
func (m Mapper) KindFor(resource schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	return m.now().KindFor(resource)
}

// KindsFor implements meta.RESTMapper.
func (m Mapper) KindsFor(resource schema.GroupVersionResource) ([]schema.GroupVersionKind, error) {
	return m.now().KindsFor(resource)
}

// ResourceFor implements meta.RESTMapper.
func (m Mapper) ResourceFor(resource schema.GroupVersionResource) (schema.GroupVersionResource, error) {
	return m.now().ResourceFor(resource)
}

// ResourcesFor implements meta.RESTMapper.
func (m Mapper) ResourcesFor(resource schema.GroupVersionResource) ([]schema.GroupVersionResource, error) {
	return m.now().ResourcesFor(resource)
}

// RESTMapping implements meta.RESTMapper.
func (m Mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	return m.now().RESTMapping(kind, versions...)
}

// RESTMappings implements meta.RESTMapper.
func (m Mapper) RESTMappings(kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error) {
	return m.now().RESTMappings(kind, versions...)
}

// ResourceSingularizer implements meta.RESTMapper.
func (m Mapper) ResourceSingularizer(resource string) (string, error) {
	return m.now().ResourceSingularizer(resource)
}
