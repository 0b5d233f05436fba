package resourcequota

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/metacache"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// batchDelay merges the writes of a burst, each of which can fail a user's create with a conflict.
const batchDelay = 250 * time.Millisecond

// terminatingPod is a pod whose charge ends at a time, as the running sums have it.
type terminatingPod struct {
	*podcache.Pod
	ended bool
}

func (c *Controller) quotaChanged(change worker.Change[*corev1.ResourceQuota]) {
	key := cache.MetaObjectToName(change.Versions()[0])
	switch object := change.New; {
	case object == nil:
		c.primary.Add(key)
	case !quota.Equals(object.Spec.Hard, object.Status.Hard):
		c.priority.Add(key)
	default:
		c.primary.AddBatched(key, batchDelay)
	}
}

// summed reports whether a resource has running sums.
func (c *Controller) summed(resource schema.GroupResource) bool {
	return resource == pods || resource == services || resource == volumeClaims ||
		resource == deviceClaims && c.config.DeviceClaims != nil
}

// usageIn needs the lock.
func (c *Controller) usageIn(namespace string) *namespaceUsage {
	if c.namespaces[namespace] == nil {
		c.namespaces[namespace] = newNamespaceUsage()
	}
	return c.namespaces[namespace]
}

// replace applies one object's change to the running sums and to the quotas. It needs the lock.
func (c *Controller) replace(namespace string, old, current Charge, version string) {
	usage := c.usageIn(namespace)
	usage.replace(old, current)
	c.notify(namespace, old, current, version)
	if usage.empty() {
		delete(c.namespaces, namespace)
	}
}

// notify needs the lock, and the namespace's usage to exist.
func (c *Controller) notify(namespace string, old, current Charge, version string) {
	for name, tracked := range c.namespaces[namespace].quotas {
		if tracked.observe(old, current, version, c.config.Clock.Now()) {
			c.primary.AddBatched(cache.NewObjectName(namespace, name), batchDelay)
		}
	}
}

func chargesOf[T index.Object](change worker.Change[T], chargeOf func(T) Charge) (old, current Charge, latest T) {
	var none T
	if change.Old != none {
		old, latest = chargeOf(change.Old), change.Old
	}
	if change.New != none {
		current, latest = chargeOf(change.New), change.New
	}
	return old, current, latest
}

// charging returns the handler of a kind whose charge follows from the object alone.
func charging[T index.Object](c *Controller, chargeOf func(T) Charge) func(worker.Change[T]) {
	return func(change worker.Change[T]) {
		old, current, latest := chargesOf(change, chargeOf)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.replace(latest.GetNamespace(), old, current, latest.GetResourceVersion())
	}
}

func (c *Controller) podChanged(change worker.Change[*podcache.Pod]) {
	if old, pod := change.Old, change.New; old != nil && pod != nil && old.UID == pod.UID &&
		old.Quota == pod.Quota && old.Terminal() == pod.Terminal() && PodChargeEnds(old).Equal(PodChargeEnds(pod)) {
		return
	}
	key := cache.MetaObjectToName(change.Versions()[0])
	c.mu.Lock()
	defer c.mu.Unlock()
	wasEnded, isEnded := c.terminating[key].ended, false
	delete(c.terminating, key)
	if pod := change.New; pod != nil && !PodChargeEnds(pod).IsZero() {
		left := PodChargeEnds(pod).Sub(c.config.Clock.Now())
		isEnded = left < 0
		c.terminating[key] = terminatingPod{Pod: pod, ended: isEnded}
		c.stuckPods.AddAfter(key, left)
	}
	old, current, latest := chargesOf(change, func(pod *podcache.Pod) Charge {
		return PodCharge(pod, pod == change.Old && wasEnded || pod == change.New && isEnded)
	})
	c.replacePod(latest, old, current, latest.ResourceVersion)
}

// replacePod is replace for a pod. One that has a claim of its own leaves its extended resources to that claim. To
// release them would cancel the charge of another pod that is on its way.
func (c *Controller) replacePod(pod *podcache.Pod, old, current Charge, version string) {
	namespace := pod.Namespace
	c.updateCovered(cache.MetaObjectToName(pod))
	if c.extended == nil || len(c.extended.claimsOf(pod)) == 0 {
		c.replace(namespace, old, current, version)
		return
	}
	c.usageIn(namespace).replace(old, current)
	for _, charge := range []*Charge{&old, &current} {
		charge.Amounts = maps.Clone(charge.Amounts)
		maps.DeleteFunc(charge.Amounts,
			func(key corev1.ResourceName, _ apiresource.Quantity) bool { return isExtended(key) })
	}
	c.notify(namespace, old, current, version)
	c.enqueueNamespace(namespace)
}

// updateCovered needs the lock.
func (c *Controller) updateCovered(pod cache.ObjectName) {
	if c.extended != nil {
		c.extended.updateCovered(pod, c.terminating[pod].ended)
	}
}

// endCharge is the sync of stuckPods.
func (c *Controller) endCharge(_ context.Context, key cache.ObjectName) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	pod, found := c.terminating[key]
	if !found || pod.ended {
		return nil
	}
	if left := PodChargeEnds(pod.Pod).Sub(c.config.Clock.Now()); left > 0 {
		c.stuckPods.AddAfter(key, left)
		return nil
	}
	c.terminating[key] = terminatingPod{Pod: pod.Pod, ended: true}
	c.replacePod(pod.Pod, PodCharge(pod.Pod, false), PodCharge(pod.Pod, true), "")
	return nil
}

func (c *Controller) deviceClaimChanged(change worker.Change[*resourcev1.ResourceClaim]) {
	old, current, latest := chargesOf(change, DeviceClaimCharge)
	c.mu.Lock()
	defer c.mu.Unlock()
	usage := c.usageIn(latest.Namespace)
	usage.replace(old, current)
	if c.extended != nil {
		// A pod's own claim is mostly charged to the pod, so its deletion releases no extended resource at once.
		if change.Old != nil && owningPod(change.Old) == nil {
			maps.Copy(old.Amounts, c.extended.amounts(old.Amounts))
			maps.Copy(current.Amounts, c.extended.amounts(current.Amounts))
		}
		for _, claim := range change.Versions() {
			if pod := owningPod(claim); pod != nil {
				c.updateCovered(cache.NewObjectName(claim.Namespace, pod.Name))
			}
		}
		c.enqueueNamespace(latest.Namespace)
	}
	c.notify(latest.Namespace, old, current, latest.ResourceVersion)
	if usage.empty() {
		delete(c.namespaces, latest.Namespace)
	}
}

// deviceClassChanged visits each pod that has a claim of its own, but only when a class provides another resource.
func (c *Controller) deviceClassChanged(change worker.Change[*resourcev1.DeviceClass]) {
	provided := func(class *resourcev1.DeviceClass) string {
		if class == nil {
			return ""
		}
		return ptr.Deref(class.Spec.ExtendedResourceName, "")
	}
	if provided(change.Old) == provided(change.New) {
		return
	}
	c.mu.Lock()
	for _, key := range c.extended.podClaims.Keys() {
		namespace, name, _ := strings.Cut(key, "/")
		c.updateCovered(cache.NewObjectName(namespace, name))
	}
	c.mu.Unlock()
	c.enqueueCounting(deviceClasses)
}

// enqueueNamespace needs the lock.
func (c *Controller) enqueueNamespace(namespace string) {
	if usage := c.namespaces[namespace]; usage != nil {
		for name := range usage.quotas {
			c.primary.AddBatched(cache.NewObjectName(namespace, name), batchDelay)
		}
	}
}

// enqueueCounting enqueues each quota with a key whose count reads one of some resources.
func (c *Controller) enqueueCounting(resources ...schema.GroupResource) {
	changed := sets.New(resources...)
	c.mu.Lock()
	defer c.mu.Unlock()
	for namespace, usage := range c.namespaces {
		for name, tracked := range usage.quotas {
			for key := range tracked.entries {
				if changed.HasAny(c.inputsOf(key)...) {
					c.priority.Add(cache.NewObjectName(namespace, name))
				}
			}
		}
	}
}

// summing returns the handler that keeps a resource's running sums. Only the keys that need those wait for it.
func summing[T index.Object](
	c *Controller,
	resource schema.GroupResource,
	informer cache.TypedSharedIndexInformer[T],
	handle func(worker.Change[T]),
) worker.Handler {
	return worker.On(informer, handle).Optional(func() {
		c.mu.Lock()
		c.replayed.Insert(resource)
		c.mu.Unlock()
		c.enqueueCounting(resource)
	})
}

// objectChanged handles the resources of which only the number of objects counts.
func (c *Controller) objectChanged(event metacache.Event) {
	resource, object := event.Resource.GroupResource(), event.New
	if c.summed(resource) || event.Old != nil && event.New != nil {
		return
	}
	var old, current Charge
	charge := Charge{Traits: Traits{resource: resource}, Amounts: corev1.ResourceList{countKey(resource): number(1)}}
	if alias := corev1.ResourceName(resource.String()); ResourceOf(alias) == resource {
		charge.Amounts[alias] = number(1)
	}
	if current = charge; object == nil {
		old, current, object = charge, Charge{}, event.Old
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if usage := c.namespaces[object.GetNamespace()]; usage != nil {
		delete(usage.counts, resource)
		c.notify(object.GetNamespace(), old, current, object.GetResourceVersion())
	}
}

func (c *Controller) cachesChanged(old, current *metacache.Snapshot) {
	c.mu.Lock()
	for _, usage := range c.namespaces {
		maps.DeleteFunc(usage.counts,
			func(resource schema.GroupResource, _ int) bool { return old.Cache(resource) != current.Cache(resource) })
	}
	c.mu.Unlock()
	var changed []schema.GroupResource
	for _, objects := range slices.Concat(old.Caches, current.Caches) {
		if resource := objects.GroupResource(); old.Cache(resource) != current.Cache(resource) {
			changed = append(changed, resource)
		}
	}
	c.enqueueCounting(changed...)
}
