package endpointslice

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/endpointslice/topologycache"

	"github.com/reeve-k8s/reeve/pkg/internal/backends"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
)

// The reasons are stock's.
const (
	failedReason        = "FailedToUpdateEndpointSlices"
	hintsEnabledReason  = "TopologyAwareHintsEnabled"
	hintsDisabledReason = "TopologyAwareHintsDisabled"
)

var serviceKind = corev1.SchemeGroupVersion.WithKind("Service")

type view = backends.View[*discoveryv1.EndpointSlice]

func (c *Controller) sync(ctx context.Context, v *view) error {
	d, err := c.compute(ctx, v)
	if err != nil {
		return err
	}
	if !backends.SelectsPods(v.Service) {
		c.notices.Forget(v.Key)
		c.sharing.Delete(v.Key)
		c.nodes.liveReads.Forget(v.Key)
		return nil
	}
	about := notice.About(serviceKind, v.Service)
	if err := apply(ctx, v, d.changes); err != nil {
		if !apierrors.IsConflict(err) {
			c.config.Recorder.Event(about, corev1.EventTypeWarning, failedReason, notice.Shorten("The EndpointSlices are out of date: "+err.Error()))
		}
		return err
	}
	c.notices.Show(about, d.writes(), c.noticesFor(v, d)...)
	return nil
}

// compute plans from the caches. If that would write on the word of a cache in
// doubt, it plans again with a live read in that cache's place.
func (c *Controller) compute(ctx context.Context, v *view) (desired, error) {
	planWith := func(nodes geography) desired {
		return plan(observed{service: v.Service, pods: v.Pods, slices: v.Published, nodes: nodes, limit: c.config.MaxEndpointsPerSlice})
	}
	nodesInDoubt := c.nodes.inDoubt(v.Key)
	d := planWith(c.nodes)
	if !d.writes() {
		return d, nil
	}
	if slices.ContainsFunc(d.remove, func(slice *discoveryv1.EndpointSlice) bool { return !ownedBy(slice, v.Service) }) {
		v.DoubtService() // it may be the slice that is newer
	}
	if reread, err := v.Confirm(ctx); err != nil {
		return d, err
	} else if reread {
		d = planWith(c.nodes)
	}
	if !nodesInDoubt || !d.writes() || !d.restsOnNodes {
		return d, nil
	}
	nodes, err := c.nodes.readLive(ctx, v.Key)
	if err != nil {
		return d, err
	}
	return planWith(nodes), nil
}

// apply adds before it removes. A slice that is refused, over a quota or one
// pod's address, does not hold up the others.
func apply(ctx context.Context, v *view, todo changes) error {
	var refusal error
	for _, stage := range []struct {
		write  func(context.Context, *discoveryv1.EndpointSlice) error
		slices []*discoveryv1.EndpointSlice
	}{{v.Create, todo.create}, {v.Update, todo.update}, {v.Delete, todo.remove}} {
		for _, slice := range stage.slices {
			err := stage.write(ctx, slice)
			if backends.Unsettles(err) {
				return err
			}
			refusal = cmp.Or(refusal, err)
		}
	}
	return refusal
}

func (c *Controller) noticesFor(v *view, d desired) []notice.Notice {
	notices := d.hintNotices
	_, shared := c.sharing.LoadAndDelete(v.Key)
	if slices.ContainsFunc(notices, func(n notice.Notice) bool { return n.Reason == hintsEnabledReason }) {
		c.sharing.Store(v.Key, nil)
	} else if shared && !backends.SharedByCapacity(v.Service) {
		notices = append(notices, notice.Warning(hintsDisabledReason, topologycache.TopologyAwareHintsDisabled))
	}
	// The Node's arrival brings the Service back, so this needs no retry.
	if pod := d.stranded; pod != nil {
		notices = append(notices, notice.Warning(failedReason, fmt.Sprintf("Pod %s is left out, since its Node %q does not exist", pod.Name, pod.NodeName)))
	}
	return notices
}
