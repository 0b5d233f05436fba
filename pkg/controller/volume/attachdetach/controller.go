// Package attachdetach attaches volumes to the Nodes whose pods need them, and detaches them afterwards.
//
// The key of a sync is a volume's name in a Node's status, so one worker decides for all of a disk's Nodes, even if
// several PersistentVolumes stand for it.
package attachdetach

import (
	"context"
	"errors"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/pkg/internal/nodeinfo"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const workers = 16

// Policy is what the flags choose.
type Policy struct {
	// ForceOnTimeout detaches a volume that an unready Node still uses, some minutes after its last pod has gone.
	ForceOnTimeout bool
	// Reattach notices that a volume which a Node lists has been detached by somebody else.
	Reattach bool
}

// Config is what the controller needs.
type Config struct {
	Client   kubernetes.Interface
	Recorder record.EventRecorder
	Clock    clock.PassiveClock
	Policy   Policy

	Nodes       cache.TypedSharedIndexInformer[*corev1.Node]
	Pods        podcache.Informer
	Claims      volumes.ClaimInformer
	Volumes     volumes.Informer
	Attachments cache.TypedSharedIndexInformer[*storagev1.VolumeAttachment]
	Drivers     cache.TypedSharedIndexInformer[*storagev1.CSIDriver]
}

// Controller is the attach-detach controller.
type Controller struct {
	config  Config
	queue   *worker.Queue
	notices *notice.Reminders
	lists   *listWriter
	memory  *memory
	orphans *orphans
	// inherit runs before the first sync.
	inherit func()

	usage                                  *volumes.Usage
	podsByNode                             *index.ByKeys[*podcache.Pod]
	nodesByVolume                          *index.ByKeys[*corev1.Node]
	attachmentsByNode, attachmentsBySource *index.ByKeys[*storagev1.VolumeAttachment]
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) (*Controller, error) {
	c := &Controller{
		config: config, lists: newListWriter(config.Client.CoreV1().Nodes()), memory: newMemory(), orphans: newOrphans(),
	}
	c.inherit = sync.OnceFunc(c.adoptExisting)
	c.queue = worker.NewQueue("pvcs", workers, c.sync) // the name of stock's only queue
	c.notices = notice.NewReminders(config.Recorder, config.Clock, c.queue)

	var errs [5]error
	c.usage, errs[0] = volumes.NewUsage(config.Pods, config.Claims, config.Volumes)
	c.podsByNode, errs[1] = nodeinfo.IndexPods(config.Pods)
	c.nodesByVolume, errs[2] = index.NewByKeys(config.Nodes, "reeve.dev/volume", func(node *corev1.Node) []string {
		return append(listedOn(node), UnsupportedVolumes(node)...)
	})
	c.attachmentsByNode, errs[3] = index.NewByKeys(config.Attachments, "reeve.dev/node",
		func(attachment *storagev1.VolumeAttachment) []string { return []string{attachment.Spec.NodeName} })
	c.attachmentsBySource, errs[4] = index.NewByKeys(config.Attachments, "reeve.dev/source",
		func(attachment *storagev1.VolumeAttachment) []string { return []string{sourceOf(attachment)} })
	return c, errors.Join(errs[:]...)
}

// Run attaches and detaches until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	defer counts.Serve(c.count)()
	return worker.Loop{
		Queues: []*worker.Queue{c.queue},
		Handlers: append(c.usage.Handlers(c.enqueue, volumes.SameUse),
			worker.On(c.config.Nodes, c.nodeChanged), worker.On(c.config.Attachments, c.attachmentChanged),
			worker.On(c.config.Volumes, c.volumeChanged), worker.On(c.config.Drivers, c.driverChanged)),
		// An empty cluster needs a first sync too, or it would inherit an attachment that comes much later.
		Sources: []func(context.Context) error{func(ctx context.Context) error {
			c.queue.Add(cache.ObjectName{})
			<-ctx.Done()
			return nil
		}},
	}.Run(ctx)
}

// adoptExisting takes the attachments that exist at the start for an earlier leader's, as stock does. The handlers'
// replay is too early for that: only a sync is sure that the caches show all that that leader has written.
func (c *Controller) adoptExisting() {
	for _, attachment := range index.All(c.config.Attachments) {
		// Stock leaves an inline attachment alone unless it is listed or wanted, so it may be a tool's, and in use.
		if attachment.Spec.Source.PersistentVolumeName == nil {
			continue
		}
		node := attachment.Spec.NodeName
		if name := c.volumeOf(attachment); name != "" && name.AttachmentName(node) == attachment.Name {
			c.memory.update(name, node, func(r *remembered) { r.adopted = true })
		}
	}
}

// sourceOf returns the name of an attachment's PersistentVolume, or else that of its inline volume. Only the latter
// has a slash.
func sourceOf(attachment *storagev1.VolumeAttachment) string {
	switch source := attachment.Spec.Source; {
	case source.PersistentVolumeName != nil:
		return *source.PersistentVolumeName
	case source.InlineVolumeSpec != nil && source.InlineVolumeSpec.CSI != nil:
		return string(volumes.CSIName(source.InlineVolumeSpec.CSI))
	}
	return ""
}

// Stray reports whether an attachment is one that Reeve never deletes. volume is the one that it names, or nil.
func Stray(attachment *storagev1.VolumeAttachment, volume *corev1.PersistentVolume) bool {
	return volume == nil || attachment.Name != volumes.NameOf(volume).AttachmentName(attachment.Spec.NodeName)
}

// StrayInline is Stray for the attachment of an inline volume. It takes the attachment's Node, or nil, and its pods.
func StrayInline(attachment *storagev1.VolumeAttachment, node *corev1.Node, pods []*podcache.Pod) bool {
	name := volumes.Name(sourceOf(attachment))
	wants := func(pod *podcache.Pod) bool {
		return !pod.StorageOrNone().Terminated &&
			slices.ContainsFunc(volumes.InlineUses(pod), func(use volumes.Use) bool { return use.Name == name })
	}
	return attachment.Name != name.AttachmentName(attachment.Spec.NodeName) ||
		(node == nil || !lists(node, name)) && !slices.ContainsFunc(pods, wants)
}

// volumeOf returns "" if the attachment's PersistentVolume is gone.
func (c *Controller) volumeOf(attachment *storagev1.VolumeAttachment) volumes.Name {
	if attachment.Spec.Source.PersistentVolumeName == nil {
		return volumes.Name(sourceOf(attachment))
	}
	if volume, found := index.Get(c.config.Volumes, cache.ObjectName{Name: sourceOf(attachment)}); found {
		return volumes.NameOf(volume)
	}
	return ""
}

func (c *Controller) cachedAttachment(name string) *storagev1.VolumeAttachment {
	attachment, _ := index.Get(c.config.Attachments, cache.ObjectName{Name: name})
	return attachment
}

func (c *Controller) cachedNode(name string) *corev1.Node {
	node, _ := index.Get(c.config.Nodes, cache.ObjectName{Name: name})
	return node
}
