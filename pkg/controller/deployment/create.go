package deployment

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// errRewritten ends the loop in which each new set looks old as soon as it is made.
var errRewritten = worker.Reported(errors.New("the API server changes a ReplicaSet's pod template, so that it no longer equals the Deployment's: " +
	"have admission change both alike, or only pods"))

// createSet reports whether the Deployment now has set as its current one.
func (c *Controller) createSet(ctx context.Context, deployment *appsv1.Deployment, set *appsv1.ReplicaSet) (bool, error) {
	created, err := c.config.Client.AppsV1().ReplicaSets(set.Namespace).Create(ctx, set, metav1.CreateOptions{})
	c.sets.Wrote(cache.MetaObjectToName(deployment), created, err)
	switch {
	case apierrors.IsAlreadyExists(err):
		return false, c.resolveCollision(ctx, deployment, set)
	case failure.NamespaceClosed(err):
		return false, nil
	case err != nil:
		return false, c.reportCreateFailure(ctx, deployment, set, failure.Blame(err))
	case !sameTemplate(&created.Spec.Template, &set.Spec.Template):
		return false, c.reportCreateFailure(ctx, deployment, set, errRewritten)
	}
	return true, nil
}

// resolveCollision raises the count that goes into the hash, if another name would help.
func (c *Controller) resolveCollision(ctx context.Context, deployment *appsv1.Deployment, wanted *appsv1.ReplicaSet) error {
	holder, err := c.config.ReplicaSets.GetLive(ctx, cache.MetaObjectToName(wanted))
	if apierrors.IsNotFound(err) {
		return failure.ErrStale
	} else if err != nil {
		return fmt.Errorf("reading ReplicaSet %s: %w", wanted.Name, err)
	}
	selector, err := metav1.LabelSelectorAsSelector(deployment.Spec.Selector)
	if err != nil {
		return fmt.Errorf("spec.selector: %w", err)
	}
	if family := c.sets.SortOut(deployment, selector, holder); len(family.Members)+len(family.Orphans) > 0 && sameTemplate(&holder.Spec.Template, &wanted.Spec.Template) {
		c.sets.Wrote(cache.MetaObjectToName(deployment), holder, nil)
		return failure.ErrStale
	}

	status := deployment.Status
	status.CollisionCount = new(ptr.Deref(status.CollisionCount, 0) + 1)
	next := newSet(deployment, status.CollisionCount)
	next.Annotations = wanted.Annotations // admission may go by them
	trial, err := c.config.Client.AppsV1().ReplicaSets(next.Namespace).Create(ctx, next, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	switch {
	case apierrors.IsAlreadyExists(err): // the next sync judges that one
	case err != nil:
		return c.reportCreateFailure(ctx, deployment, next, failure.Blame(err))
	case !sameTemplate(&trial.Spec.Template, &next.Spec.Template):
		return c.reportCreateFailure(ctx, deployment, wanted, errRewritten)
	}
	return c.writeStatus(ctx, deployment, desired{status: status})
}

// reportCreateFailure shows cause on the Deployment, and returns it for a retry.
func (c *Controller) reportCreateFailure(ctx context.Context, deployment *appsv1.Deployment, set *appsv1.ReplicaSet, cause error) error {
	message := notice.Shorten(fmt.Sprintf("Failed to create new replica set %q: %v", set.Name, cause))
	c.config.Recorder.Event(deployment, corev1.EventTypeWarning, reasonCreateFailed, message)
	cause = fmt.Errorf("creating ReplicaSet %s: %w", set.Name, cause)

	shown := newConditions(deployment.Status.Conditions, c.config.Clock.Now())
	shown.set(appsv1.DeploymentProgressing, corev1.ConditionFalse, reasonCreateFailed, message)
	d := desired{status: deployment.Status}
	if d.status.Conditions = shown.list; !hasDeadline(deployment) || upToDate(deployment, d) {
		return cause
	}
	return errors.Join(cause, c.writeStatus(ctx, deployment, d))
}
