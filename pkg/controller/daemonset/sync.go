package daemonset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/podtemplate"
	"github.com/reeve-k8s/reeve/pkg/internal/revisions"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	set, found := index.Get(c.config.Sets, key)
	if !found || set.DeletionTimestamp != nil {
		c.history.Forget(key)
		c.memory.Forget(key)
		return nil
	}
	family, err := c.history.FamilyOf(set, set.Spec.Selector)
	if err != nil {
		return err
	} else if !family.Settled() {
		if _, err := c.readTemplate(ctx, set); err != nil {
			return err
		}
		return c.history.Claim(ctx, family)
	}
	o, err := c.observe(ctx, set, family.Pods(), family.Revisions())
	if err != nil {
		return err
	}

	d := plan(o, c.config.Clock.Now())

	if d.recheckAfter > 0 {
		c.queue.AddAfter(key, d.recheckAfter)
	}
	return errors.Join(c.apply(ctx, o, d), c.updateStatus(ctx, set, d.status), c.history.Delete(ctx, d.expired))
}

func (c *Controller) observe(
	ctx context.Context, set *workloadcache.DaemonSet, pods []*podcache.Pod, history []*revisions.Revision,
) (observed, error) {
	current, err := c.currentRevision(ctx, set, history, pods)
	if err != nil {
		return observed{}, err
	}
	known := c.memory.Of(set)
	o := observed{
		set: set, pods: pods, hash: current.Labels[hashLabel], backoffs: known.backoffs, verdicts: known.verdicts,
		older: slices.DeleteFunc(history, func(r *revisions.Revision) bool { return r.DataDigest == current.DataDigest }),
	}
	for _, node := range c.config.Nodes.GetStore().List() {
		o.nodes = append(o.nodes, node.(*corev1.Node))
	}
	o.verdicts.update(o.nodes, newPlacement(set.Spec.Placement).fitOf)
	return o, nil
}

func (c *Controller) readTemplate(ctx context.Context, set *workloadcache.DaemonSet) (podtemplate.Template, error) {
	return podtemplate.Read(ctx, c.config.Client.AppsV1().RESTClient(), "daemonsets", set)
}

func (c *Controller) apply(ctx context.Context, o observed, d desired) error {
	if len(d.create)+len(d.delete)+len(d.misplaced) == 0 {
		return c.deletePods(ctx, o, d)
	}
	// This also confirms that the set still asks for the deletions, which cannot be undone.
	template, err := c.readTemplate(ctx, o.set)
	if err != nil {
		return err
	}
	build := podBuilder(o.set, template, o.hash)
	_, err = c.control.Create(ctx, o.set, len(d.create), func(i int) podtemplate.Template { return build(d.create[i]) })
	return errors.Join(failure.Blame(err), c.deletePods(ctx, o, d))
}

func (c *Controller) deletePods(ctx context.Context, o observed, d desired) error {
	placement := newPlacement(o.set.Spec.Placement)
	misplaced, confirmErr := c.control.Each(d.misplaced,
		func(pod *podcache.Pod) error { return c.confirmUnfit(ctx, placement, nodeOf(pod)) })
	_, err := c.control.Delete(ctx, o.set, slices.Concat(d.ended, misplaced, d.delete))
	c.noteEnded(o, d.ended)
	return errors.Join(confirmErr, failure.Blame(err))
}

// confirmUnfit reads a Node live, since a label may just have been put back. Stock's role can list Nodes, but get none.
func (c *Controller) confirmUnfit(ctx context.Context, placement placement, name string) error {
	byName := fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
	nodes, err := c.config.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{FieldSelector: byName})
	if err != nil {
		return fmt.Errorf("reading Node %s: %w", name, err)
	} else if len(nodes.Items) > 0 && placement.fitOf(&nodes.Items[0]) != unfit {
		return failure.ErrStale
	}
	return nil
}

func (c *Controller) noteEnded(o observed, pods []*podcache.Pod) {
	now := c.config.Clock.Now()
	maps.DeleteFunc(o.backoffs, func(_ string, b backoff) bool { return b.expired(now) })
	for _, pod := range pods {
		if node, found := index.Get(c.config.Nodes, cache.ObjectName{Name: nodeOf(pod)}); found {
			o.backoffs[node.Name] = o.backoffs[node.Name].next(node, now)
		}
		kind, reason := corev1.EventTypeWarning, "FailedDaemonPod"
		if pod.Phase == corev1.PodSucceeded {
			kind, reason = corev1.EventTypeNormal, "SucceededDaemonPod"
		}
		c.config.Recorder.Eventf(notice.About(setKind, o.set), kind, reason,
			"Pod %s on Node %s has %s, and is replaced", pod.Name, nodeOf(pod), pod.Phase)
	}
}

func (c *Controller) updateStatus(
	ctx context.Context, set *workloadcache.DaemonSet, status appsv1.DaemonSetStatus,
) error {
	if equality.Semantic.DeepEqual(&set.Status, &status) {
		return nil
	}
	update := &appsv1.DaemonSet{ObjectMeta: set.ObjectMeta, Status: status} // the subresource ignores the spec
	_, err := c.config.Client.AppsV1().DaemonSets(set.Namespace).UpdateStatus(ctx, update, metav1.UpdateOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("updating the status: %w", err)
	}
	return nil
}
