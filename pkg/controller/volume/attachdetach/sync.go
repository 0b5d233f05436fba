package attachdetach

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
)

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	c.inherit()
	name := volumes.Name(key.Name)
	if name.Plugin() == "" {
		c.notices.Show(key, false, c.refuse(name).notices...)
		return nil
	}
	now, memory := c.config.Clock.Now(), c.memory.of(name)
	o := c.observe(name, memory)
	c.remember(o, memory, now)
	p := planVolume(o, c.config.Policy, now)
	c.notices.Show(key, false, p.notices...)
	if p.recheck > 0 {
		c.queue.AddAfter(key, p.recheck)
	}
	var errs []error
	for _, s := range p.steps {
		if err := c.apply(ctx, name, s); err != nil {
			errs = append(errs, fmt.Errorf("%s at Node %s: %w", s.action, s.site.node, err))
		}
	}
	return errors.Join(errs...)
}

// remember starts and stops the clock of a forced detach, and notes which Nodes have the volume.
func (c *Controller) remember(o observed, memory map[string]remembered, now time.Time) {
	for _, s := range o.sites {
		if o.holds(s) {
			s.unwantedSince = time.Time{}
		} else if s.unwantedSince.IsZero() {
			s.unwantedSince = now
		}
		last, known := memory[s.node]
		if s.attachment == nil && !last.detachBegan.IsZero() {
			c.observeOperation(o.name, "volume_detach", now.Sub(last.detachBegan))
		}
		if !s.occupied() && !s.held {
			if known {
				c.memory.forget(o.name, s.node)
			}
			continue
		}
		c.memory.update(o.name, s.node, func(r *remembered) {
			if r.unwantedSince = s.unwantedSince; s.attachment == nil {
				r.detachBegan = time.Time{}
			}
			r.adopted = s.attachment != nil && !s.unadopted
			// If the handler has seen this very Node's deletion since, what it has noted is newer.
			if s.object != nil && (r.deleted == nil || r.deleted.UID != s.object.UID) {
				r.deleted, r.listed = nil, s.listed || s.held
			}
		})
	}
}

// refuse tells the pods whose kubelet waits for a Flex volume to be attached. Entries that stock has made stay.
func (c *Controller) refuse(name volumes.Name) (p plan) {
	for _, node := range c.nodesByVolume.Under(string(name)) {
		if lists(node, name) {
			continue
		}
		volumes.Refusals.WithLabelValues("attach").Inc()
		for _, pod := range c.podsByNode.Under(node.Name) {
			for _, use := range c.usage.Of(pod) {
				if use.FlexDriver != "" && strings.Contains(string(name), use.FlexDriver+"/") {
					p.warn(use, attachFailed(use, "Reeve does not run Flex drivers. Use a CSI driver, or leave "+
						"persistentvolume-attach-detach-controller to kube-controller-manager"))
				}
			}
		}
	}
	return p
}
