package plant

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/worker"
)

type autoscaler = autoscalingv2.HorizontalPodAutoscaler

const byDeployment = "reeve.dev/target-deployment"

var autoscalerIndexers = cache.TypedIndexers[*autoscaler]{byDeployment: func(hpa *autoscaler) ([]string, error) {
	return []string{targetDeployment(hpa).String()}, nil
}}

// targetDeployment returns the zero key for an autoscaler of anything else.
func targetDeployment(hpa *autoscaler) cache.ObjectName {
	target := hpa.Spec.ScaleTargetRef
	if kind := schema.FromAPIVersionAndKind(target.APIVersion, target.Kind); kind.Group != appsv1.GroupName || kind.Kind != "Deployment" {
		return cache.ObjectName{}
	}
	return cache.NewObjectName(hpa.Namespace, target.Name)
}

func (c *Controller) autoscalerChanged(change worker.Change[*autoscaler]) {
	versions := change.Versions()
	if change.Replayed || len(versions) == 2 && targetDeployment(change.Old) == targetDeployment(change.New) {
		return
	}
	for _, hpa := range versions {
		c.enqueueIfPlant(targetDeployment(hpa))
	}
}

// isAutoscaled is asked before a Deployment's replicas are set back. That can
// end pods, so a "no" from the cache is checked live.
func (c *Controller) isAutoscaled(ctx context.Context, deployment cache.ObjectName) (bool, error) {
	if cached, err := c.config.Autoscalers.GetTypedIndexer().ByTypedIndex(byDeployment, deployment.String()); len(cached) > 0 || err != nil {
		return true, err
	}
	live, err := c.config.AutoscalerClient.HorizontalPodAutoscalers(deployment.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, fmt.Errorf("looking for an autoscaler: %w", err)
	}
	return slices.ContainsFunc(live.Items, func(hpa autoscaler) bool { return targetDeployment(&hpa) == deployment }), nil
}
