package attachdetach

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/nodeinfo"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/podwrite"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

func (c *Controller) apply(ctx context.Context, name volumes.Name, s step) error {
	for _, other := range s.despite {
		// Only that machine's end makes a second attachment safe, and nothing ties the write to it.
		if live, err := c.liveNode(ctx, other.node); err != nil {
			return err
		} else if live != nil && !stateOf(live, name).outOfService {
			return failure.ErrStale
		}
	}
	switch s.action {
	case attach:
		return c.attach(ctx, name, s.site)
	case list:
		return c.list(ctx, name, s.site)
	case unlist:
		if err := c.confirmUsable(ctx, name, s.site, false); err != nil {
			return err
		}
		return c.unlist(ctx, name, s.site, func(nodeState) bool { return true })
	case force:
		return c.force(ctx, name, s.site)
	default:
		return c.detach(ctx, name, s.site, func(node nodeState) bool { return !node.inUse })
	}
}

func (c *Controller) attach(ctx context.Context, name volumes.Name, s *site) error {
	driver, _, _ := name.CSI()
	source := storagev1.VolumeAttachmentSource{InlineVolumeSpec: s.uses[0].Migrated}
	if volume := s.uses[0].PersistentVolume; volume != nil {
		source.PersistentVolumeName = new(volume.Name)
	}
	c.memory.update(name, s.node, func(r *remembered) { r.adopted, r.attachBegan = true, c.config.Clock.Now() })
	_, err := c.config.Client.StorageV1().VolumeAttachments().Create(ctx, &storagev1.VolumeAttachment{
		ObjectMeta: metav1.ObjectMeta{Name: name.AttachmentName(s.node)},
		Spec:       storagev1.VolumeAttachmentSpec{Attacher: driver, NodeName: s.node, Source: source},
	}, metav1.CreateOptions{})
	switch {
	case err == nil:
		klog.FromContext(ctx).V(2).Info("Asked for the volume to be attached", "node", s.node)
	case apierrors.IsAlreadyExists(err):
		return failure.ErrStale
	case !failure.MayHaveLanded(err):
		c.tell(s, corev1.EventTypeWarning, failedAttach,
			func(use volumes.Use) string { return attachFailed(use, err.Error()) })
	}
	return err
}

func (c *Controller) list(ctx context.Context, name volumes.Name, s *site) error {
	if s.attachment != nil {
		if err := c.confirmUsable(ctx, name, s, true); err != nil {
			return err
		}
	}
	edit := listEdit{name: name, add: true, allowed: func(node nodeState) bool { return node.managed }}
	if err := c.lists.write(ctx, s.object, edit); err != nil {
		return err
	}
	c.memory.update(name, s.node, func(r *remembered) {
		if r.listed = true; !r.attachBegan.IsZero() {
			c.observeOperation(name, "volume_attach", c.config.Clock.Since(r.attachBegan))
			r.attachBegan = time.Time{}
		}
	})
	c.tell(s, corev1.EventTypeNormal, "SuccessfulAttachVolume",
		func(use volumes.Use) string { return fmt.Sprintf("Attached volume %q", titleOf(use)) })
	return nil
}

func (c *Controller) tell(s *site, eventType, reason string, message func(volumes.Use) string) {
	for _, use := range s.uses {
		c.config.Recorder.Event(podwrite.About(use.Pod), eventType, reason, notice.Shorten(message(use)))
	}
}

// confirmUsable reads the attachment live, since the write to the Node cannot be made to depend on it.
func (c *Controller) confirmUsable(ctx context.Context, name volumes.Name, s *site, expected bool) error {
	live, err := c.config.Client.StorageV1().VolumeAttachments().Get(ctx, name.AttachmentName(s.node), metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("reading the VolumeAttachment: %w", err)
	} else if (err == nil && usable(live)) != expected {
		return failure.ErrStale
	}
	return nil
}

// unlist leaves the volume unlisted on a version of the Node that is current, and of which allowed holds.
func (c *Controller) unlist(ctx context.Context, name volumes.Name, s *site, allowed func(nodeState) bool) error {
	if s.listed && !s.gone {
		return c.lists.write(ctx, s.object, listEdit{name: name, allowed: allowed})
	}
	// There is no write whose resource version would show that the cache is right.
	live, err := c.liveNode(ctx, s.node)
	switch {
	case err != nil:
		return err
	case s.gone != (live == nil), live != nil && (lists(live, name) || !allowed(stateOf(live, name))):
		return failure.ErrStale
	case s.listed:
		c.memory.update(name, s.node, func(r *remembered) { r.listed = false })
		c.enqueue(name, false) // no event will show it
	}
	return nil
}

// detach crosses with the kubelet, which first reports a volume as in use, then reads the Node live, and mounts only
// if that lists the volume. So once the volume is unlisted on a Node that does not use it, no mount can begin.
func (c *Controller) detach(ctx context.Context, name volumes.Name, s *site, allowed func(nodeState) bool) error {
	if err := c.unlist(ctx, name, s, allowed); err != nil {
		return err
	}
	if s.attachment == nil || s.attachment.DeletionTimestamp != nil {
		return nil
	}
	err := c.config.Client.StorageV1().VolumeAttachments().
		Delete(ctx, s.attachment.Name, *metav1.NewPreconditionDeleteOptions(string(s.attachment.UID)))
	if failure.Gone(err, s.attachment.Name) {
		return nil
	} else if err != nil {
		return err
	}
	c.memory.update(name, s.node, func(r *remembered) { r.detachBegan = c.config.Clock.Now() })
	klog.FromContext(ctx).V(2).Info("Asked for the volume to be detached", "node", s.node)
	return nil
}

// confirmUnwanted lists the Node's pods live. The kubelet has no say in a forced detach, so a pod that the cache has yet
// to show would lose its disk.
func (c *Controller) confirmUnwanted(ctx context.Context, name volumes.Name, s *site) error {
	onNode := fields.OneTermEqualSelector("spec.nodeName", s.node).String()
	live, err := c.config.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: onNode})
	if err != nil {
		return fmt.Errorf("listing the Node's pods: %w", err)
	}
	pods := make([]*podcache.Pod, len(live.Items))
	for i := range live.Items {
		pods[i] = podcache.Compact(&live.Items[i], nil)
	}
	if c.anyNeeds(pods, name) {
		return failure.ErrStale
	}
	return nil
}

func (c *Controller) force(ctx context.Context, name volumes.Name, s *site) error {
	if err := c.confirmUnwanted(ctx, name, s); err != nil {
		return err
	}
	unwantedFor := c.config.Clock.Since(s.unwantedSince)
	forces := func(node nodeState) bool { return c.config.Policy.forces(node, unwantedFor) != "" }
	if err := c.detach(ctx, name, s, forces); err != nil {
		return err
	}
	reason := c.config.Policy.forces(s.nodeState, unwantedFor)
	forcedDetaches.WithLabelValues(reason).Inc()
	klog.FromContext(ctx).Info("Detaching a volume that its Node may still use", "node", s.node, "reason", reason)
	node := s.object
	if s.gone {
		node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.node}}
	}
	c.config.Recorder.Eventf(nodeinfo.About(node), corev1.EventTypeWarning, "ForcedDetachVolume",
		"Detaching volume %q, which the kubelet has not unmounted (%s)", name, reason)
	return nil
}

// liveNode returns nil if there is no such Node.
func (c *Controller) liveNode(ctx context.Context, name string) (*corev1.Node, error) {
	node, err := c.config.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil //nolint:nilnil // as documented
	} else if err != nil {
		return nil, fmt.Errorf("reading Node %s: %w", name, err)
	}
	return node, nil
}
