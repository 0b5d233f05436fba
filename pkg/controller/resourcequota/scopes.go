package resourcequota

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Traits are all that a quota's scopes can ask of an object. Objects with equal traits share one running sum.
type Traits struct {
	resource schema.GroupResource

	// These are a pod's.
	priorityClass                           string
	terminating, bestEffort, crossNamespace bool

	// attributesClasses are a PersistentVolumeClaim's: the spec's, the current and the target one.
	attributesClasses [3]string
}

// InScope reports whether an object matches all scopes of a quota.
func (t Traits) InScope(spec *corev1.ResourceQuotaSpec) bool {
	for _, scope := range spec.Scopes {
		if !t.matches(corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists}) {
			return false
		}
	}
	return spec.ScopeSelector == nil || !slices.ContainsFunc(spec.ScopeSelector.MatchExpressions,
		func(scope corev1.ScopedResourceSelectorRequirement) bool { return !t.matches(scope) })
}

// matches is false for a scope that the object's kind does not know.
func (t Traits) matches(scope corev1.ScopedResourceSelectorRequirement) bool {
	if t.resource != pods {
		return t.resource == volumeClaims && scope.ScopeName == corev1.ResourceQuotaScopeVolumeAttributesClass &&
			matchesClass(scope, t.attributesClasses[:]...)
	}
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return t.terminating
	case corev1.ResourceQuotaScopeNotTerminating:
		return !t.terminating
	case corev1.ResourceQuotaScopeBestEffort:
		return t.bestEffort
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !t.bestEffort
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return t.crossNamespace
	case corev1.ResourceQuotaScopePriorityClass:
		return matchesClass(scope, t.priorityClass)
	default:
		return false
	}
}

// matchesClass reports whether any of an object's classes matches. An empty name is no class.
func matchesClass(scope corev1.ScopedResourceSelectorRequirement, classes ...string) bool {
	var listed, unlisted bool
	for _, class := range classes {
		if class != "" {
			isListed := slices.Contains(scope.Values, class)
			listed, unlisted = listed || isListed, unlisted || !isListed
		}
	}
	switch scope.Operator {
	case corev1.ScopeSelectorOpExists:
		return listed || unlisted
	case corev1.ScopeSelectorOpDoesNotExist:
		return !listed && !unlisted
	case corev1.ScopeSelectorOpIn:
		return listed
	case corev1.ScopeSelectorOpNotIn:
		return unlisted || !listed
	default:
		return false
	}
}
