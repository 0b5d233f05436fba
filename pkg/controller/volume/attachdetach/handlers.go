package attachdetach

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/worker"
)

func (c *Controller) enqueue(name volumes.Name, replayed bool) {
	if name != "" {
		c.notices.Enqueue(cache.ObjectName{Name: string(name)}, replayed)
	}
}

func (c *Controller) nodeChanged(change worker.Change[*corev1.Node]) {
	old, node := change.Old, change.New
	if old != nil && node != nil && old.UID == node.UID && stateOf(old, "") == stateOf(node, "") {
		for name := range changedVolumes(old, node) {
			c.enqueue(volumes.Name(name), false)
		}
		return
	}
	for _, version := range change.Versions() {
		for _, name := range c.volumesOn(version) {
			if node == nil && name.Plugin() != "" {
				c.memory.update(name, old.Name, func(r *remembered) { r.deleted, r.listed = old, lists(old, name) })
			}
			c.enqueue(name, change.Replayed)
		}
	}
}

// changedVolumes compares a Node's lists as sets, since their order means nothing.
func changedVolumes(old, node *corev1.Node) sets.Set[string] {
	if slices.Equal(old.Status.VolumesAttached, node.Status.VolumesAttached) &&
		slices.Equal(old.Status.VolumesInUse, node.Status.VolumesInUse) {
		return nil
	}
	changed := sets.New(listedOn(old)...).SymmetricDifference(sets.New(listedOn(node)...))
	for name := range sets.New(old.Status.VolumesInUse...).SymmetricDifference(sets.New(node.Status.VolumesInUse...)) {
		changed.Insert(string(name))
	}
	return changed
}

// volumesOn returns the volumes that a Node has, or that its pods need. It may repeat some.
func (c *Controller) volumesOn(node *corev1.Node) (names []volumes.Name) {
	for _, name := range slices.Concat(listedOn(node), UnsupportedVolumes(node)) {
		names = append(names, volumes.Name(name))
	}
	for _, attachment := range c.attachmentsByNode.Under(node.Name) {
		names = append(names, c.volumeOf(attachment))
	}
	for _, pod := range c.podsByNode.Under(node.Name) {
		names = append(names, c.usage.NamesFor(pod)...)
	}
	return names
}

func (c *Controller) attachmentChanged(change worker.Change[*storagev1.VolumeAttachment]) {
	for _, attachment := range change.Versions() {
		c.refreshOrphan(attachment.Name)
		name := c.volumeOf(attachment)
		if name == "" {
			name = c.memory.volumeOf(attachment)
		}
		c.enqueue(name, change.Replayed)
	}
}

func (c *Controller) volumeChanged(change worker.Change[*corev1.PersistentVolume]) {
	if change.Old == nil || change.New == nil {
		for _, attachment := range c.attachmentsBySource.Under(change.Versions()[0].Name) {
			c.refreshOrphan(attachment.Name)
		}
	}
}

func (c *Controller) refreshOrphan(name string) {
	c.orphans.refresh(name, func() (node string, orphaned bool) {
		attachment := c.cachedAttachment(name)
		if attachment == nil {
			return "", false
		}
		return attachment.Spec.NodeName, c.volumeOf(attachment) == ""
	})
}

func (c *Controller) driverChanged(change worker.Change[*storagev1.CSIDriver]) {
	if !change.Replayed && attaches(change.Old) != attaches(change.New) {
		for _, name := range c.usage.OfDriver(change.Versions()[0].Name) {
			c.enqueue(name, false)
		}
	}
}

// attaches is true for a driver that has no CSIDriver.
func attaches(driver *storagev1.CSIDriver) bool {
	return driver == nil || driver.Spec.AttachRequired == nil || *driver.Spec.AttachRequired
}
