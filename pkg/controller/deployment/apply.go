package deployment

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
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
		written, err := c.config.Client.AppsV1().ReplicaSets(deployment.Namespace).Update(ctx, change.to, metav1.UpdateOptions{})
		c.sets.Wrote(cache.MetaObjectToName(deployment), written, err)
		if apierrors.IsNotFound(err) {
			return nil // its deletion brings the key back
		} else if err != nil {
			return fmt.Errorf("updating ReplicaSet %s: %w", change.to.Name, err)
		}
		c.announce(ctx, deployment, change.to, *change.from.Spec.Replicas)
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
		if err := c.config.ReplicaSets.Delete(ctx, set); err == nil {
			klog.FromContext(ctx).Info("Deleted a ReplicaSet beyond the history limit", "replicaSet", set.Name)
		} else if !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting ReplicaSet %s: %w", set.Name, err)
		}
	}
	return nil
}

func (c *Controller) announce(ctx context.Context, deployment *appsv1.Deployment, set *appsv1.ReplicaSet, from int32) {
	to, direction := *set.Spec.Replicas, "up"
	if to == from {
		return
	} else if to < from {
		direction = "down"
	}
	klog.FromContext(ctx).Info("Scaled a ReplicaSet", "replicaSet", set.Name, "from", from, "to", to)
	c.config.Recorder.Eventf(deployment, corev1.EventTypeNormal, "ScalingReplicaSet", "Scaled %s replica set %s from %d to %d", direction, set.Name, from, to)
}

func upToDate(deployment *appsv1.Deployment, d desired) bool {
	return sameStatus(deployment.Status, d.status) && (d.revision == "" || d.revision == deployment.Annotations[revisionAnnotation])
}

// writeStatus also sets the revision, which would raise the generation if it went by a plain update.
func (c *Controller) writeStatus(ctx context.Context, deployment *appsv1.Deployment, d desired) error {
	update := *deployment
	update.Status = d.status
	if d.revision != "" {
		update.Annotations = labels.Merge(update.Annotations, labels.Set{revisionAnnotation: d.revision})
	}
	_, err := c.deployments.Remember(c.config.Client.AppsV1().Deployments(deployment.Namespace).UpdateStatus(ctx, &update, metav1.UpdateOptions{}))
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("updating the status: %w", err)
	}
	return nil
}
