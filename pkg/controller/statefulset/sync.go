package statefulset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/podtemplate"
	"github.com/reeve-k8s/reeve/pkg/internal/revisions"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	set, found := index.Get(c.config.Sets, key)
	if !found {
		c.forget(key)
		return nil
	}
	family, err := c.history.FamilyOf(set, set.Spec.Selector)
	if err != nil {
		return err
	} else if !family.Settled() {
		if _, err := c.readSet(ctx, set); err != nil {
			return err
		}
		return c.history.Claim(ctx, family)
	}
	o, err := c.observe(ctx, set, family.Pods(), family.Revisions())
	if err != nil {
		return err
	}

	d := plan(o, c.config.Clock.Now())
	if d.disrupts {
		// Another pod may just have failed, and taking this one down too could cost the set its quorum.
		if o.pods, err = c.livePods(ctx, set); err != nil {
			return err
		}
		o.claims = c.claimsOf(set, o.pods)
		d = plan(o, c.config.Clock.Now())
	}

	if d.recheckAfter > 0 {
		c.queue.AddAfter(key, d.recheckAfter)
	}
	o.pods, err = c.apply(ctx, o, d)
	return errors.Join(err, c.updateStatus(ctx, o), c.history.Delete(ctx, expired(o)))
}

func (c *Controller) forget(key cache.ObjectName) {
	c.history.Forget(key)
	c.memory.Forget(key)
	c.notices.Forget(key)
	deleteGauges(key)
}

func (c *Controller) observe(
	ctx context.Context, set *workloadcache.StatefulSet, pods []*podcache.Pod, history []*revisions.Revision,
) (observed, error) {
	o := observed{
		set: set, pods: pods, claims: c.claimsOf(set, pods), history: history,
		collisions: ptr.Deref(set.Status.CollisionCount, 0), release: c.config.Release,
		maxUnavailableGate: c.config.MaxUnavailable,
	}
	if err := c.findRevisions(ctx, &o); err != nil {
		return o, err
	}
	o.delays = c.memory.Of(set).backoff.observe(set, pods, c.config.Clock.Now())
	return o, nil
}

func (c *Controller) claimsOf(
	set *workloadcache.StatefulSet, pods []*podcache.Pod,
) map[string]*corev1.PersistentVolumeClaim {
	claims := map[string]*corev1.PersistentVolumeClaim{}
	for _, pod := range pods {
		for _, template := range set.Spec.ClaimTemplates {
			name := claimName(template, pod.Name)
			claims[name], _ = index.Get(c.config.Claims, cache.NewObjectName(set.Namespace, name))
		}
	}
	return claims
}

func (c *Controller) readSet(ctx context.Context, set *workloadcache.StatefulSet) (*podtemplate.Owner, error) {
	return podtemplate.ReadOwner(ctx, c.config.Client.AppsV1().RESTClient(), "statefulsets", set)
}

func (c *Controller) livePods(ctx context.Context, set *workloadcache.StatefulSet) ([]*podcache.Pod, error) {
	selector, err := metav1.LabelSelectorAsSelector(set.Spec.Selector)
	if err != nil {
		return nil, fmt.Errorf("spec.selector: %w", err)
	}
	pods, err := c.config.PodSource.List(ctx, set.Namespace, selector)
	isForeign := func(pod *podcache.Pod) bool { return !metav1.IsControlledBy(pod, set) || !hasMemberName(set, pod) }
	return slices.DeleteFunc(pods, isForeign), err
}

// updateStatus also sets the timer for the next pod to become available.
func (c *Controller) updateStatus(ctx context.Context, o observed) error {
	now := c.config.Clock.Now()
	status, recheckAfter := statusOf(o, now)
	if recheckAfter > 0 {
		c.queue.AddAfter(cache.MetaObjectToName(o.set), recheckAfter)
	}
	if setGauges(o, now); sameStatus(o.set.Status, status) {
		return nil
	}
	update := &appsv1.StatefulSet{ObjectMeta: o.set.ObjectMeta, Status: status} // the subresource ignores the spec
	_, err := c.config.Client.AppsV1().StatefulSets(o.set.Namespace).UpdateStatus(ctx, update, metav1.UpdateOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("updating the status: %w", err)
	}
	return nil
}

// warn shows an error on the set, and returns it.
func (c *Controller) warn(set *workloadcache.StatefulSet, reason string, err error) error {
	if !apierrors.IsConflict(err) {
		c.config.Recorder.Event(notice.About(setKind, set), corev1.EventTypeWarning, reason, notice.Shorten(err.Error()))
	}
	return err
}
