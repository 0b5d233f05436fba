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
	"github.com/reeve-k8s/reeve/pkg/internal/failure"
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
	distributions.set(v.Key, v.Service)
	if v.Service == nil {
		c.notices.Forget(v.Key)
		c.sharing.Delete(v.Key)
		gauges.Set(v.Key, backends.SliceCounts{})
		return nil
	}
	d := plan(
		observed{
			service:   v.Service,
			pods:      v.Pods,
			slices:    v.Published,
			nodes:     c.nodes,
			withdrawn: v.Withdrawn,
			limit:     c.config.MaxEndpointsPerSlice,
		},
	)

	about := notice.About(serviceKind, v.Service)
	if err := apply(ctx, v, d.changes); err != nil {
		if !apierrors.IsConflict(err) {
			c.config.Recorder.Event(
				about,
				corev1.EventTypeWarning,
				failedReason,
				notice.Shorten("The EndpointSlices are out of date: "+err.Error()),
			)
		}
		return err
	}
	done := outcomeOf(v.Published, d.changes, c.config.MaxEndpointsPerSlice)
	gauges.Set(v.Key, done.SliceCounts)
	endpointsAdded.Observe(float64(done.added))
	endpointsRemoved.Observe(float64(done.removed))
	c.notices.Show(about, d.writes(), c.noticesFor(v, d)...)
	return nil
}

// apply adds before it removes. A slice that is refused, over a quota or one
// pod's address, does not hold up the others.
func apply(ctx context.Context, v *view, todo changes) error {
	unwanted := func(slice *discoveryv1.EndpointSlice) bool {
		return !backends.SelectsPods(v.Service) || !ownedBy(slice, v.Service)
	}
	if slices.ContainsFunc(todo.remove, unwanted) {
		if err := v.ConfirmService(ctx); err != nil {
			return err
		}
	}
	var refusal error
	for _, stage := range []struct {
		write  func(context.Context, *discoveryv1.EndpointSlice) error
		slices []*discoveryv1.EndpointSlice
	}{{v.Create, todo.create}, {v.Update, todo.update}, {v.Delete, todo.remove}} {
		for _, slice := range stage.slices {
			err := stage.write(ctx, slice)
			if apierrors.IsConflict(err) || failure.MayHaveLanded(err) {
				return err // the rest of the plan may be wrong now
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
		notices = append(
			notices,
			notice.Warning(
				failedReason,
				fmt.Sprintf("Pod %s is left out, since its Node %q does not exist", pod.Name, pod.NodeName),
			),
		)
	}
	return notices
}
