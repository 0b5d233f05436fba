package podcache

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/lru"
)

// quotaInputs are the fields that quotaUsageOf reads, besides those that Compact reads anyway.
const quotaInputs = `
	spec.activeDeadlineSeconds spec.priorityClassName spec.resources.limits
	spec.containers.resources.limits spec.initContainers.resources.limits
	spec.affinity.podAffinity spec.affinity.podAntiAffinity

	status.qosClass status.extendedResourceClaimStatus.resourceClaimName
	status.containerStatuses.resources status.containerStatuses.allocatedResources
	status.initContainerStatuses.resources status.initContainerStatuses.allocatedResources
`

// QuotaUsage is what a ResourceQuota needs to know of a pod. Equal pods share one, so it never changes.
type QuotaUsage struct {
	// Requests and Limits are those of the whole pod. During a resize, the larger size counts.
	Requests, Limits corev1.ResourceList
	QuotaTraits
}

// QuotaTraits decide which quotas count a pod.
type QuotaTraits struct {
	PriorityClass string
	// ExtendedResourceClaim is the ResourceClaim that the scheduler has made for the pod's extended resources.
	ExtendedResourceClaim string
	// HasDeadline is whether activeDeadlineSeconds is set.
	HasDeadline, NotBestEffort, CrossNamespaceAffinity bool
}

// usageKey is a QuotaUsage in a form that can be compared.
type usageKey struct {
	requests, limits string
	QuotaTraits
}

// shapeKey stands for a QuotaUsage that has not been added up.
type shapeKey struct {
	sizes sizes
	QuotaTraits
}

// A cluster has far fewer sizes of pod than pods. So few need adding up, and pods share across owners.
var recentShapes, recentUsages = lru.New(256), lru.New(1024)

// quotaUsageOf returns nil for a best-effort pod with nothing special about it.
func quotaUsageOf(pod *corev1.Pod) *QuotaUsage {
	shape := shapeKey{sizes: sizesOf(pod), QuotaTraits: QuotaTraits{
		PriorityClass:          pod.Spec.PriorityClassName,
		HasDeadline:            pod.Spec.ActiveDeadlineSeconds != nil,
		NotBestEffort:          !bestEffort(pod),
		CrossNamespaceAffinity: crossesNamespaces(pod.Spec.Affinity),
	}}
	if claim := pod.Status.ExtendedResourceClaimStatus; claim != nil {
		shape.ExtendedResourceClaim = claim.ResourceClaimName
	}
	if known, found := recentShapes.Get(shape); found {
		return known.(*QuotaUsage)
	}
	options := resourcehelper.PodResourcesOptions{UseStatusResources: true}
	usage := share(QuotaUsage{
		Requests:    resourcehelper.PodRequests(pod, options),
		Limits:      resourcehelper.PodLimits(pod, options),
		QuotaTraits: shape.QuotaTraits,
	})
	recentShapes.Add(shape, usage)
	return usage
}

func share(usage QuotaUsage) *QuotaUsage {
	key := usageKey{requests: spell(usage.Requests), limits: spell(usage.Limits), QuotaTraits: usage.QuotaTraits}
	if key == (usageKey{}) {
		return nil
	}
	if shared, found := recentUsages.Get(key); found {
		return shared.(*QuotaUsage)
	}
	shared := new(usage)
	recentUsages.Add(key, shared)
	return shared
}

func spell(amounts corev1.ResourceList) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		amount := amounts[name]
		text.WriteString(string(name) + "=" + amount.String() + ",")
	}
	return text.String()
}

func bestEffort(pod *corev1.Pod) bool {
	if pod.Status.QOSClass != "" {
		return pod.Status.QOSClass == corev1.PodQOSBestEffort
	}
	options := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
	requests, limits := resourcehelper.PodRequests(pod, options), resourcehelper.PodLimits(pod, options)
	return requests.Cpu().IsZero() && requests.Memory().IsZero() && limits.Cpu().IsZero() && limits.Memory().IsZero()
}

func crossesNamespaces(affinity *corev1.Affinity) bool {
	if affinity == nil {
		return false
	}
	crosses := func(term corev1.PodAffinityTerm) bool {
		return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
	}
	for _, terms := range []*corev1.PodAffinity{affinity.PodAffinity, (*corev1.PodAffinity)(affinity.PodAntiAffinity)} {
		if terms != nil && (slices.ContainsFunc(terms.RequiredDuringSchedulingIgnoredDuringExecution, crosses) ||
			slices.ContainsFunc(terms.PreferredDuringSchedulingIgnoredDuringExecution,
				func(weighted corev1.WeightedPodAffinityTerm) bool { return crosses(weighted.PodAffinityTerm) })) {
			return true
		}
	}
	return false
}
