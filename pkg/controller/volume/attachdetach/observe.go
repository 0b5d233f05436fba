package attachdetach

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// observed is one volume, everywhere.
type observed struct {
	name volumes.Name
	// attachable is false for a CSI driver that needs no attaching.
	attachable bool
	// unindexed is set if it has no PersistentVolume, through which claims and attachments would lead to it.
	unindexed bool
	// sites begin with those that want the volume, by the age of their oldest pod.
	sites []*site
}

// site is the volume at one Node.
type site struct {
	node string
	nodeState
	// object is nil if the Node is gone.
	object *corev1.Node

	// uses are those of the pods that want the volume here.
	uses []volumes.Use
	// doubted is set if a pod here has a claim that leads nowhere, and may stand for this volume.
	doubted       bool
	unwantedSince time.Time

	// attachment has the name that stock and the kubelet compute. It is orphaned if its PersistentVolume was
	// gone before this process saw it.
	attachment *storagev1.VolumeAttachment
	orphaned   bool
	// foreign attachments have other names. They keep other Nodes waiting, and are never deleted.
	foreign []*storagev1.VolumeAttachment
}

func (s *site) occupied() bool { return s.listed || s.attachment != nil || len(s.foreign) > 0 }

func (o *observed) at(node string) *site {
	if i := slices.IndexFunc(o.sites, func(s *site) bool { return s.node == node }); i >= 0 {
		return o.sites[i]
	}
	o.sites = append(o.sites, &site{node: node})
	return o.sites[len(o.sites)-1]
}

func (c *Controller) observe(name volumes.Name, memory map[string]remembered) observed {
	o := observed{name: name, attachable: c.attachable(name)}
	for _, pod := range c.usage.Pods(name) {
		if uses, doubted := c.needs(pod, name); len(uses) > 0 || doubted {
			s := o.at(pod.NodeName)
			s.uses, s.doubted = append(s.uses, uses...), s.doubted || doubted
		}
	}
	for _, node := range c.nodesByVolume.Under(string(name)) {
		o.at(node.Name)
	}
	for node := range memory {
		o.at(node)
	}
	if o.isCSI() {
		c.observeAttachments(&o)
	}

	o.unindexed = len(c.usage.Volumes(name)) == 0
	for _, s := range o.sites {
		s.nodeState, s.unwantedSince = stateOfGone(memory[s.node], name), memory[s.node].unwantedSince
		if s.object = c.cachedNode(s.node); s.object != nil {
			s.nodeState = stateOf(s.object, name)
		}
		s.orphaned = s.orphaned && !memory[s.node].adopted
		if o.unindexed && len(s.uses) == 0 {
			s.doubted = c.anyNeeds(c.podsByNode.Under(s.node), name)
		}
	}
	return o
}

func (c *Controller) attachable(name volumes.Name) bool {
	driverName, _, _ := name.CSI()
	driver, _ := index.Get(c.config.Drivers, cache.ObjectName{Name: driverName})
	return attaches(driver)
}

func (c *Controller) observeAttachments(o *observed) {
	attachments := c.attachmentsBySource.Under(string(o.name))
	for _, volume := range c.usage.Volumes(o.name) {
		attachments = append(attachments, c.attachmentsBySource.Under(volume.Name)...)
	}
	for _, attachment := range attachments {
		if s := o.at(attachment.Spec.NodeName); attachment.Name != o.name.AttachmentName(s.node) {
			s.foreign = append(s.foreign, attachment)
		}
	}
	for _, node := range c.orphans.nodesWith(o.name) {
		o.at(node)
	}
	for _, s := range o.sites {
		s.attachment = c.cachedAttachment(o.name.AttachmentName(s.node))
		s.orphaned = s.attachment != nil && c.volumeOf(s.attachment) == ""
	}
}

// needs returns a pod's uses of a volume, and whether it may have one that the caches cannot resolve.
func (c *Controller) needs(pod *podcache.Pod, name volumes.Name) (uses []volumes.Use, doubted bool) {
	if pod.NodeName == "" || pod.Storage == nil || pod.Storage.Terminated {
		return nil, false
	}
	for _, use := range c.usage.Of(pod) {
		if use.Name == name {
			uses = append(uses, use)
		} else if use.Unresolved() {
			doubted = doubted || len(c.usage.Volumes(name)) == 0 ||
				slices.Contains(c.usage.Claims(name), cache.NewObjectName(pod.Namespace, use.Claim))
		}
	}
	return uses, doubted
}

func (c *Controller) anyNeeds(pods []*podcache.Pod, name volumes.Name) bool {
	return slices.ContainsFunc(pods, func(pod *podcache.Pod) bool {
		uses, doubted := c.needs(pod, name)
		return len(uses) > 0 || doubted
	})
}
