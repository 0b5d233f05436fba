// Package validatingadmissionpolicystatus type-checks the expressions of each ValidatingAdmissionPolicy, once for
// each generation, and shows the warnings in its status.
package validatingadmissionpolicystatus

import (
	"context"
	"errors"
	"fmt"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/cel/openapi/resolver"
	admissionapply "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	admissionclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const (
	// name is stock's, for the queue and for the field manager.
	name = "validatingadmissionpolicy-status"
	// schemaLife lets the policies of one chart share a download, which is of a whole group's schemas.
	schemaLife = 5 * time.Second
	// discoveryLag is how long a policy waits for a resource that is not known yet. Its CRD may have come with it.
	discoveryLag = 2 * time.Second
)

// Config is what the controller needs.
type Config struct {
	Client   admissionclient.ValidatingAdmissionPolicyInterface
	Policies cache.TypedSharedIndexInformer[*admissionregistrationv1.ValidatingAdmissionPolicy]
	Schemas  resolver.SchemaResolver
	Mapper   meta.RESTMapper
	Workers  int
}

// Controller is the policy status controller.
type Controller struct {
	config  Config
	queue   *worker.Queue
	schemas *utilcache.Expiring
	// missedSince has the time at which a version of a policy first named such a resource.
	missedSince *utilcache.Expiring
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) *Controller {
	c := &Controller{config: config, schemas: utilcache.NewExpiring(), missedSince: utilcache.NewExpiring()}
	c.queue = worker.NewQueue(name, config.Workers, c.sync)
	return c
}

// Run checks policies until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	return worker.Loop{
		Queues:   []*worker.Queue{c.queue},
		Handlers: []worker.Handler{worker.Enqueue(c.config.Policies, c.queue)},
	}.Run(ctx)
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	policy, found := index.Get(c.config.Policies, key)
	if !found || policy.Generation <= policy.Status.ObservedGeneration {
		return nil
	}
	mapper := &notingMapper{RESTMapper: c.config.Mapper}
	warnings, err := c.check(policy, mapper)
	if err != nil {
		return err
	} else if mapper.missed && c.waitsForDiscovery(policy) {
		c.queue.AddAfter(key, discoveryLag)
		return nil
	}
	checking := admissionapply.TypeChecking()
	for _, warning := range warnings {
		checking.WithExpressionWarnings(
			admissionapply.ExpressionWarning().WithFieldRef(warning.FieldRef).WithWarning(warning.Warning))
	}
	status := admissionapply.ValidatingAdmissionPolicy(policy.Name).
		WithUID(policy.UID).WithResourceVersion(policy.ResourceVersion).
		WithStatus(admissionapply.ValidatingAdmissionPolicyStatus().
			WithObservedGeneration(policy.Generation).WithTypeChecking(checking))
	_, err = c.config.Client.ApplyStatus(ctx, status, metav1.ApplyOptions{FieldManager: name, Force: true})
	if err != nil && !failure.Gone(err, key.Name) { // a change brings the key back
		return fmt.Errorf("applying the status: %w", err)
	}
	return nil
}

func (c *Controller) waitsForDiscovery(policy *admissionregistrationv1.ValidatingAdmissionPolicy) bool {
	since, known := c.missedSince.Get(policy.ResourceVersion)
	if !known {
		c.missedSince.Set(policy.ResourceVersion, time.Now(), time.Minute)
	}
	return !known || time.Since(since.(time.Time)) < discoveryLag
}

// notingMapper is for one check. The checker skips a resource that is not known.
type notingMapper struct {
	meta.RESTMapper
	missed bool
}

func (m *notingMapper) KindsFor(resource schema.GroupVersionResource) ([]schema.GroupVersionKind, error) {
	kinds, err := m.RESTMapper.KindsFor(resource)
	m.missed = m.missed || err != nil
	return kinds, err
}

// check fails if a schema could not be fetched. The checker would skip that kind, and the policy would pass as clean.
func (c *Controller) check(
	policy *admissionregistrationv1.ValidatingAdmissionPolicy, mapper meta.RESTMapper,
) ([]admissionregistrationv1.ExpressionWarning, error) {
	schemas := &notingResolver{source: c.config.Schemas, recent: c.schemas}
	checker := validating.TypeChecker{SchemaResolver: schemas, RestMapper: mapper}
	warnings := checker.Check(policy)
	return warnings, schemas.err
}

// notingResolver is for one check.
type notingResolver struct {
	source resolver.SchemaResolver
	recent *utilcache.Expiring
	// err holds the failures that a retry may mend.
	err error
}

func (r *notingResolver) ResolveSchema(kind schema.GroupVersionKind) (*spec.Schema, error) {
	if known, found := r.recent.Get(kind); found {
		return known.(*spec.Schema), nil
	}
	resolved, err := r.source.ResolveSchema(kind)
	if err == nil {
		r.recent.Set(kind, resolved, schemaLife)
	} else if !errors.Is(err, resolver.ErrSchemaNotFound) {
		r.err = errors.Join(r.err, fmt.Errorf("fetching the schema of %s: %w", kind.GroupKind(), err))
	}
	return resolved, err
}
