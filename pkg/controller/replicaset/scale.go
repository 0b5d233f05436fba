package replicaset

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/owned"
	"github.com/reeve-k8s/reeve/pkg/internal/podcontrol"
	"github.com/reeve-k8s/reeve/pkg/internal/podtemplate"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// scaleError is a failure to create or delete a pod, with the reason for ReplicaFailure.
type scaleError struct {
	error
	reason string
}

func (e *scaleError) Unwrap() error { return e.error }

var errPodsLost = &scaleError{
	errors.New("pods keep ending before they are ready, so their replacements are delayed"),
	owned.ReasonPodsLost,
}

// scale creates pods or, if missing is negative, deletes some. It returns the set's pods as they are then.
func (c *Controller) scale(
	ctx context.Context, set *workloadcache.ReplicaSet, template podtemplate.Template, pods []*podcache.Pod, missing int,
) ([]*podcache.Pod, *scaleError) {
	switch key := cache.MetaObjectToName(set); {
	case missing > 0:
		created, err := c.control.Create(ctx, set, min(missing, podcontrol.MaxPerSync),
			func(int) podtemplate.Template { return template.Pod(set.Name + "-") })
		c.backoff.Created(key, set.UID, created, c.config.Clock.Now())
		if pods = append(pods, created...); err != nil {
			return pods, &scaleError{err, "FailedCreate"}
		}
	case missing < 0:
		doomed := podcontrol.Victims(pods, min(-missing, podcontrol.MaxPerSync), c.crowding(set), c.config.Clock.Now())
		deleted, err := c.control.Delete(ctx, set, doomed)
		c.backoff.Deleted(key, doomed)
		if pods = podcontrol.Replace(pods, deleted); err != nil {
			return pods, &scaleError{err, "FailedDelete"}
		}
	}
	return pods, nil
}

// crowding counts, for each node, the active pods of all sets that have the same controller as set.
func (c *Controller) crowding(set *workloadcache.ReplicaSet) map[string]int {
	controller := metav1.GetControllerOfNoCopy(set)
	if controller == nil {
		return nil
	}
	perNode := map[string]int{}
	for _, sibling := range c.setsByOwner.ControlledBy(controller.UID) {
		for _, pod := range c.pods.ControlledBy(sibling) {
			if pod.Active() {
				perNode[pod.NodeName]++
			}
		}
	}
	return perNode
}
