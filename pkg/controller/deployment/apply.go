package deployment

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/update"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

func (c *Controller) apply(ctx context.Context, o observed, d desired) error {
	deployment := o.deployment
	if d.successor != nil {
		if possible, err := c.createSet(ctx, o, d.successor, dryRun); !possible {
			return err
		}
	}
	tookEffect := false
	for _, change := range d.changes {
		if change.from == nil {
			if created, err := c.createSet(ctx, o, change.to, metav1.CreateOptions{}); !created {
				return err
			}
			klog.FromContext(ctx).Info("Created a ReplicaSet", "replicaSet", change.to.Name)
			c.announce(ctx, deployment, change.to, 0)
			continue
		}
		written, err := c.updateSet(ctx, change)
		if apierrors.IsNotFound(err) {
			return nil // its deletion brings the key back
		} else if err != nil {
			return fmt.Errorf("updating ReplicaSet %s: %w", change.to.Name, err)
		}
		c.announce(ctx, deployment, change.to, change.from.Spec.Replicas)
		tookEffect = tookEffect || written.Generation > change.from.Generation // admission may have undone it
	}
	if tookEffect && statusCanWait(deployment, d) {
		return nil
	}
	if !upToDate(deployment, d) {
		if err := c.writeStatus(ctx, deployment, d); err != nil {
			return err
		}
	}
	for _, set := range d.expired {
		if err := c.deleteSet(ctx, set); err == nil {
			klog.FromContext(ctx).Info("Deleted a ReplicaSet beyond the history limit", "replicaSet", set.Name)
		} else if !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting ReplicaSet %s: %w", set.Name, err)
		}
	}
	return nil
}

func (c *Controller) updateSet(ctx context.Context, change change) (written metav1.PartialObjectMetadata, _ error) {
	patch, err := resource.MergePatch(change.from, change.to)
	if err != nil {
		return written, err
	}
	err = c.config.Client.AppsV1().RESTClient().Patch(types.MergePatchType).SetHeader("Accept", update.OnlyMetadata).
		Namespace(change.to.Namespace).Resource(replicaSetsResource).Name(change.to.Name).Body(patch).Do(ctx).Into(&written)
	return written, err
}

func (c *Controller) deleteSet(ctx context.Context, set *workloadcache.ReplicaSet) error {
	unchanged := &metav1.Preconditions{UID: &set.UID, ResourceVersion: &set.ResourceVersion}
	return c.config.Client.AppsV1().
		ReplicaSets(set.Namespace).
		Delete(ctx, set.Name, metav1.DeleteOptions{Preconditions: unchanged})
}

func (c *Controller) announce(
	ctx context.Context, deployment *workloadcache.Deployment, set *workloadcache.ReplicaSet, from int32,
) {
	to, direction := set.Spec.Replicas, "up"
	if to == from {
		return
	} else if to < from {
		direction = "down"
	}
	klog.FromContext(ctx).Info("Scaled a ReplicaSet", "replicaSet", set.Name, "from", from, "to", to)
	c.config.Recorder.Eventf(notice.About(deploymentKind, deployment), corev1.EventTypeNormal, "ScalingReplicaSet",
		"Scaled %s replica set %s from %d to %d", direction, set.Name, from, to)
}

func upToDate(deployment *workloadcache.Deployment, d desired) bool {
	return sameStatus(deployment.Status, d.status) &&
		(d.revision == "" || d.revision == deployment.Annotations[revisionAnnotation])
}

// writeStatus also sets the revision, which would raise the generation if it went by a plain update.
func (c *Controller) writeStatus(ctx context.Context, deployment *workloadcache.Deployment, d desired) error {
	edited := &appsv1.Deployment{ObjectMeta: deployment.ObjectMeta, Status: d.status} // the subresource ignores the spec
	if d.revision != "" {
		edited.Annotations = labels.Merge(edited.Annotations, labels.Set{revisionAnnotation: d.revision})
	}
	err := update.Put(ctx, c.config.Client.AppsV1().RESTClient(), deploymentsResource, edited, "status")
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("updating the status: %w", err)
	}
	return nil
}
