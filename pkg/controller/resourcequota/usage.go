package resourcequota

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	quota "k8s.io/apiserver/pkg/quota/v1"
)

// namespaceUsage is what the controller knows of one namespace. The controller's lock guards it.
type namespaceUsage struct {
	// sums are the running sums of the pods, Services and claims. None is zero.
	sums map[Traits]corev1.ResourceList
	// counts has the number of objects of the other resources, from when a quota asks until one comes or goes.
	counts map[schema.GroupResource]int
	quotas map[string]*trackedQuota
}

// trackedQuota is a quota from its first sync on.
type trackedQuota struct {
	// syncing keeps the two queues from syncing it at once.
	syncing sync.Mutex

	uid     types.UID
	spec    *corev1.ResourceQuotaSpec
	entries map[corev1.ResourceName]*entry
	// firstVersion is its resource version at that sync. An earlier leader may have released what went before.
	firstVersion string
	// releasedUpTo is, by resource, the version of the last event that released anything.
	releasedUpTo map[schema.GroupResource]string
}

func newNamespaceUsage() *namespaceUsage {
	return &namespaceUsage{
		sums:   map[Traits]corev1.ResourceList{},
		counts: map[schema.GroupResource]int{},
		quotas: map[string]*trackedQuota{},
	}
}

func (n *namespaceUsage) empty() bool { return len(n.sums) == 0 && len(n.quotas) == 0 }

// replace takes one charge out of the running sums, and puts another in.
func (n *namespaceUsage) replace(old, current Charge) {
	n.adjust(current, sum)
	n.adjust(old, difference)
}

func (n *namespaceUsage) adjust(charge Charge, by func(a, b resource.Quantity) resource.Quantity) {
	sums := n.sums[charge.Traits]
	if sums == nil {
		sums = corev1.ResourceList{}
	}
	for key, amount := range charge.Amounts {
		total := by(sums[key], amount)
		if sums[key] = total; total.IsZero() {
			delete(sums, key)
		}
	}
	if n.sums[charge.Traits] = sums; len(sums) == 0 {
		delete(n.sums, charge.Traits)
	}
}

// total adds up the running sums that are in a quota's scopes.
func (n *namespaceUsage) total(spec *corev1.ResourceQuotaSpec) corev1.ResourceList {
	total := corev1.ResourceList{}
	for traits, sums := range n.sums {
		if traits.InScope(spec) {
			total = quota.Add(total, sums)
		}
	}
	return total
}

// track returns the record of a quota, with an entry for each of its keys.
func (n *namespaceUsage) track(object *corev1.ResourceQuota) *trackedQuota {
	tracked := n.quotas[object.Name]
	if tracked == nil || tracked.uid != object.UID {
		tracked = &trackedQuota{
			uid:          object.UID,
			firstVersion: object.ResourceVersion,
			releasedUpTo: map[schema.GroupResource]string{},
		}
		n.quotas[object.Name] = tracked
	}
	entries := make(map[corev1.ResourceName]*entry, len(object.Spec.Hard))
	for key := range object.Spec.Hard {
		if entries[key] = tracked.entries[key]; entries[key] == nil {
			entries[key] = &entry{}
		}
	}
	tracked.spec, tracked.entries = &object.Spec, entries
	return tracked
}

// observe notes what a change of one object releases, and reports whether the quota needs a sync.
// version is the event's, or "" for a change that time has made.
func (q *trackedQuota) observe(old, current Charge, version string, now time.Time) (affected bool) {
	before, after := q.share(old), q.share(current)
	fresh := q.isFresh(old.Traits.resource, version)
	for key, entry := range q.entries {
		switch gone := difference(before[key], after[key]); {
		case gone.IsZero():
			continue
		case gone.Sign() > 0 && fresh:
			entry.release(gone, now)
			if version != "" {
				q.releasedUpTo[old.Traits.resource] = version
			}
		}
		affected = true
	}
	return affected
}

func (q *trackedQuota) share(charge Charge) corev1.ResourceList {
	if !charge.Traits.InScope(q.spec) {
		return nil
	}
	return charge.Amounts
}

// isFresh reports whether an event cannot have been released already. While one cache
// replaces another, both deliver it. One that is not fresh is released as any surplus is.
func (q *trackedQuota) isFresh(resource schema.GroupResource, version string) bool {
	if version == "" {
		return true
	}
	last, found := q.releasedUpTo[resource]
	if !found {
		last = q.firstVersion
	}
	order, err := resourceversion.CompareResourceVersion(version, last)
	return err == nil && order > 0
}
