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
	// sites begin with those that want the volume, by the age of their oldest pod.
	sites  []*site
	byNode map[string]*site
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
	// held is set if a pod here may have an iSCSI or FC volume mounted, although the Node has lost its entry,
	// as it does when it registers again. There is no attachment to show that.
	held bool

	// attachment has the name that stock and the kubelet compute. It is orphaned if its PersistentVolume is gone.
	attachment *storagev1.VolumeAttachment
	orphaned   bool
	// unadopted is set if that attachment may be a tool's, which uses the disk without a pod. It is not deleted.
	unadopted bool
	// foreign attachments have other names. They keep other Nodes waiting, and are never deleted.
	foreign []*storagev1.VolumeAttachment
}

func (s *site) occupied() bool { return s.listed || s.attachment != nil || len(s.foreign) > 0 }

func (o *observed) at(node string) *site {
	if o.byNode[node] == nil {
		o.byNode[node] = &site{node: node}
		o.sites = append(o.sites, o.byNode[node])
	}
	return o.byNode[node]
}

func (c *Controller) observe(name volumes.Name, memory map[string]remembered) observed {
	o := observed{name: name, attachable: c.attachable(name), byNode: map[string]*site{}}
	listing, attachments := c.nodesByVolume.Under(string(name)), c.attachmentsOf(name)
	if !o.attachable && len(listing)+len(attachments)+len(memory) == 0 {
		return o // a shared file system may have thousands of pods, none of which matters
	}
	for _, pod := range c.usage.Pods(name) {
		if uses, doubted := c.needs(pod, name); len(uses) > 0 || doubted {
			s := o.at(pod.NodeName)
			s.uses, s.doubted = append(s.uses, uses...), s.doubted || doubted
		}
	}
	for _, node := range listing {
		o.at(node.Name)
	}
	for node := range memory {
		o.at(node)
	}
	if o.isCSI() {
		c.observeAttachments(&o, attachments)
	}

	// Without a PersistentVolume, no index leads to the pods that may have it.
	unindexed := len(c.usage.Volumes(name)) == 0
	for _, s := range o.sites {
		s.nodeState, s.unwantedSince = stateOfGone(memory[s.node], name), memory[s.node].unwantedSince
		if s.object = c.cachedNode(s.node); s.object != nil {
			s.nodeState = stateOf(s.object, name)
		}
		s.unadopted = s.attachment != nil && !memory[s.node].adopted && !s.listed && !o.wants(s)
		s.held = !o.isCSI() && !s.listed && memory[s.node].listed && len(s.uses) > 0
		inline := s.attachment != nil && s.attachment.Spec.Source.InlineVolumeSpec != nil
		if unindexed && len(s.uses) == 0 && !inline {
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

func (c *Controller) attachmentsOf(name volumes.Name) []*storagev1.VolumeAttachment {
	attachments := c.attachmentsBySource.Under(string(name))
	for _, volume := range c.usage.Volumes(name) {
		attachments = append(attachments, c.attachmentsBySource.Under(volume.Name)...)
	}
	return attachments
}

func (c *Controller) observeAttachments(o *observed, attachments []*storagev1.VolumeAttachment) {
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
		} else if use.Unresolved() && !use.NeverBound {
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
