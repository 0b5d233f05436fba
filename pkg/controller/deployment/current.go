package deployment

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/pkg/internal/podtemplate"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// rememberedComparisons is enough for the rollouts that are under way at once.
const rememberedComparisons = 2048

// findCurrent finds the oldest set that has the Deployment's template or, failing that, reads what a new one needs.
// The label pod-template-hash cannot serve, since the hash changes with each release that adds a field to the type.
func (c *Controller) findCurrent(ctx context.Context, o *observed) error {
	hasDigest := func(set *workloadcache.ReplicaSet) bool {
		return set.Spec.Template.Digest == o.deployment.Spec.TemplateDigest
	}
	anyHasDigest := slices.ContainsFunc(o.sets, hasDigest)
	for _, set := range o.sets {
		same := hasDigest(set)
		mayBeSame := !same && set.Spec.Template.Outline == o.deployment.Spec.TemplateOutline
		// To mistake an equal template for another would restart every pod. An empty set has none to restart.
		if mayBeSame && (!anyHasDigest || set.Spec.Replicas > 0) {
			var err error
			if same, err = c.compareLive(ctx, o, set); err != nil {
				return err
			}
		}
		if same {
			o.current = set
			return nil
		}
	}
	if err := c.readOwnTemplate(ctx, o); err != nil {
		return err
	}
	typed, err := o.template.Typed()
	o.hash = podtemplate.Hash(typed, o.deployment.Status.CollisionCount)
	return err
}

func (c *Controller) compareLive(ctx context.Context, o *observed, set *workloadcache.ReplicaSet) (bool, error) {
	pair := [...]workloadcache.Digest{o.deployment.Spec.TemplateDigest, set.Spec.Template.Digest}
	if same, known := c.comparisons.Get(pair); known {
		return same.(bool), nil
	}
	if err := c.readOwnTemplate(ctx, o); err != nil {
		return false, err
	}
	template, err := c.readTemplate(ctx, replicaSetsResource, set)
	if err != nil {
		return false, err
	}
	same := sameTemplate(o.template, template)
	c.comparisons.Add(pair, same)
	return same, nil
}

func (c *Controller) readOwnTemplate(ctx context.Context, o *observed) (err error) {
	if o.template.Spec == nil {
		o.template, err = c.readTemplate(ctx, deploymentsResource, o.deployment)
	}
	return err
}

func (c *Controller) readTemplate(
	ctx context.Context, resource string, owner metav1.Object,
) (podtemplate.Template, error) {
	return podtemplate.Read(ctx, c.config.Client.AppsV1().RESTClient(), resource, owner)
}
