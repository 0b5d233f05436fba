package deployment

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/staging/podcache"
)

// unseenPodRecheck is how often to look for old pods that the cache does not show.
const unseenPodRecheck = 2 * time.Second

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	doubted := c.sets.Doubted(key) || !c.config.Baseline.Reached(c.deployments.Informer.GetStore())
	deployment := c.deployments.Get(key)
	if deployment == nil {
		c.deployments.Forget(key)
		c.sets.Forget(key)
		return nil
	}
	if c.sets.Behind(key) {
		return nil
	}
	family, err := c.sets.Cached(deployment, deployment.Spec.Selector)
	if err != nil {
		return err
	}
	o := c.observe(deployment, family.Members)
	d := plan(o, c.config.Clock.Now())

	_, rollback := rollbackRequest(deployment)
	// Neither a create nor an adoption can be made on the condition that the Deployment is still there.
	if !family.Settled() || d.createsSet() || doubted && (rollback || d.touchesSets() || !upToDate(deployment, d)) {
		if o, err = c.observeAfresh(ctx, key, doubted); apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
		d = plan(o, c.config.Clock.Now())
	}
	if revision, asked := rollbackRequest(o.deployment); asked {
		return c.rollBack(ctx, o, revision)
	}
	if d.replaces {
		if o.occupied, err = c.occupiedLive(ctx, o.deployment); err != nil {
			return err
		}
		if d = plan(o, c.config.Clock.Now()); !d.replaces {
			c.queue.AddAfter(key, unseenPodRecheck)
		}
	}
	if d.recheckAfter > 0 {
		c.queue.AddAfter(key, d.recheckAfter)
	}
	return c.apply(ctx, o, d)
}

func (c *Controller) observe(deployment *appsv1.Deployment, members []*appsv1.ReplicaSet) observed {
	o := observed{deployment: deployment, sets: members}
	if recreates(deployment) {
		o.occupied = sets.New[types.UID]()
		for _, set := range members {
			if slices.ContainsFunc(c.podsByOwner.ControlledBy(set.UID), func(pod *podcache.Pod) bool { return !pod.Terminal() }) {
				o.occupied.Insert(set.UID)
			}
		}
	}
	return o
}

// observeAfresh reads the Deployment live, and its sets too if they are in doubt. Then it adopts and releases.
func (c *Controller) observeAfresh(ctx context.Context, key cache.ObjectName, doubted bool) (observed, error) {
	deployment, err := c.deployments.Refresh(ctx, key)
	if err != nil {
		return observed{}, fmt.Errorf("reading the Deployment: %w", err)
	}
	var family owned.Family[*appsv1.ReplicaSet]
	if doubted {
		family, err = c.sets.Live(ctx, deployment, deployment.Spec.Selector)
	} else {
		family, err = c.sets.Cached(deployment, deployment.Spec.Selector)
	}
	if err != nil {
		return observed{}, err
	}
	members, err := c.sets.Claim(ctx, deployment, family)
	return c.observe(deployment, members), err
}

// occupiedLive asks the API server which sets have a pod that may still run.
func (c *Controller) occupiedLive(ctx context.Context, deployment *appsv1.Deployment) (sets.Set[types.UID], error) {
	selector, err := metav1.LabelSelectorAsSelector(deployment.Spec.Selector)
	if err != nil {
		return nil, fmt.Errorf("spec.selector: %w", err)
	}
	pods, _, err := c.config.PodSource.List(ctx, deployment.Namespace, selector)
	return occupiedBy(pods), err
}

func occupiedBy(pods []*podcache.Pod) sets.Set[types.UID] {
	occupied := sets.New[types.UID]()
	for _, pod := range pods {
		if controller := metav1.GetControllerOfNoCopy(pod); controller != nil && !pod.Terminal() {
			occupied.Insert(controller.UID)
		}
	}
	return occupied
}
