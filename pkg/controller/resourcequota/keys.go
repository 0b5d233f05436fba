package resourcequota

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	countPrefix       = "count/"
	requestsPrefix    = corev1.DefaultResourceRequestsPrefix
	limitsPrefix      = "limits."
	storageClassInfix = ".storageclass.storage.k8s.io/"
)

// Of these resources more than the number of objects counts.
var (
	pods         = corev1.Resource("pods")
	services     = corev1.Resource("services")
	volumeClaims = corev1.Resource("persistentvolumeclaims")
	deviceClaims = resourcev1.Resource("resourceclaims")
)

// deviceClasses say which extended resource a claim's devices count as.
var deviceClasses = resourcev1.Resource("deviceclasses")

func countKey(resource schema.GroupResource) corev1.ResourceName {
	return corev1.ResourceName(countPrefix + resource.String())
}

func isCompute(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage
}

func isHugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// isExtended reports whether a key limits an extended resource, which ResourceClaims can use as well as pods.
func isExtended(key corev1.ResourceName) bool {
	name, requested := strings.CutPrefix(string(key), requestsPrefix)
	return requested && (strings.HasPrefix(name, resourcev1.ResourceDeviceClassPrefix) ||
		strings.Contains(name, "/") && !strings.Contains(name, corev1.ResourceDefaultNamespacePrefix))
}

// ResourceOf returns the resource whose objects count towards a key of a quota. It is empty if nothing does.
func ResourceOf(key corev1.ResourceName) schema.GroupResource {
	text := string(key)
	if resource, counts := strings.CutPrefix(text, countPrefix); counts && !strings.HasSuffix(resource, ".") {
		return schema.ParseGroupResource(resource)
	}
	switch key {
	case corev1.ResourcePods, corev1.ResourceServices, corev1.ResourcePersistentVolumeClaims, corev1.ResourceConfigMaps,
		corev1.ResourceSecrets, corev1.ResourceReplicationControllers, corev1.ResourceQuotas:
		return corev1.Resource(text)
	case corev1.ResourceServicesNodePorts, corev1.ResourceServicesLoadBalancers:
		return services
	case corev1.ResourceRequestsStorage:
		return volumeClaims
	}
	requested := corev1.ResourceName(strings.TrimPrefix(text, requestsPrefix))
	switch {
	case strings.HasSuffix(text, storageClassInfix+string(corev1.ResourcePersistentVolumeClaims)),
		strings.HasSuffix(text, storageClassInfix+string(corev1.ResourceRequestsStorage)):
		return volumeClaims
	case strings.HasSuffix(text, corev1.ResourceClaimsPerClass):
		return deviceClaims
	case isCompute(requested), isHugePages(requested), isExtended(key),
		isCompute(corev1.ResourceName(strings.TrimPrefix(text, limitsPrefix))):
		return pods
	}
	return schema.GroupResource{}
}
