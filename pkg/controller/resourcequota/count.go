package resourcequota

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	quota "k8s.io/apiserver/pkg/quota/v1"
)

// inputsOf returns the resources that the count of a key reads.
func (c *Controller) inputsOf(key corev1.ResourceName) []schema.GroupResource {
	if c.extended != nil && isExtended(key) {
		return []schema.GroupResource{pods, deviceClaims, deviceClasses}
	}
	return []schema.GroupResource{ResourceOf(key)}
}

// count returns the use of each key of a quota that can be counted now. It needs the lock.
// behind reports that a key waits for a cache to catch up, of which no event tells.
func (c *Controller) count(object *corev1.ResourceQuota) (counts corev1.ResourceList, behind bool) {
	usage, caches, total := c.usageIn(object.Namespace), c.config.Caches.Snapshot(), c.total(object)
	unready := func(resource schema.GroupResource) bool {
		objects := caches.Cache(resource)
		if objects == nil || !objects.Ready() || !c.replayed.Has(resource) {
			return true
		}
		caughtUp := objects.CaughtUp()
		behind = behind || !caughtUp
		return !caughtUp
	}
	counts = corev1.ResourceList{}
	for key := range object.Spec.Hard {
		resource := ResourceOf(key)
		switch objects := caches.Cache(resource); {
		case c.summed(resource):
			if !slices.ContainsFunc(c.inputsOf(key), unready) {
				counts[key] = total[key].DeepCopy()
			}
		case objects == nil || !objects.Ready() || !objects.Namespaced:
		case !(Traits{resource: resource}).InScope(&object.Spec):
			counts[key] = number(0)
		default:
			if _, known := usage.counts[resource]; !known {
				usage.counts[resource] = len(objects.ByIndex(namespaceIndex, object.Namespace))
			}
			counts[key] = number(usage.counts[resource])
		}
	}
	return counts, behind
}

// total returns what the running sums come to for a quota. It needs the lock.
func (c *Controller) total(object *corev1.ResourceQuota) corev1.ResourceList {
	total := c.usageIn(object.Namespace).total(&object.Spec)
	if c.extended != nil && (Traits{resource: deviceClaims}).InScope(&object.Spec) {
		total = quota.Add(total, c.extended.usage(object.Namespace, total))
	}
	return total
}
