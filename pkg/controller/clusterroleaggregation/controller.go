// Package clusterroleaggregation gives each ClusterRole that has an aggregation rule the rules of those that it selects.
package clusterroleaggregation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/worker"
)

const (
	// fieldManager is stock's, so that either program can remove what the other wrote.
	fieldManager = "clusterrole-aggregation-controller"
	workers      = 5
)

// Config is what the controller needs.
type Config struct {
	Client rbacclient.ClusterRoleInterface
	Roles  cache.TypedSharedIndexInformer[*rbacv1.ClusterRole]
}

// Controller is the aggregation controller.
type Controller struct {
	config   Config
	queue    *worker.Queue
	byLabels *index.ByLabels[*rbacv1.ClusterRole]
	// selectors files each selector of an aggregate as NAME/POSITION. No role's name holds a slash.
	selectors *index.Selectors
	// cyclic holds the names of the roles whose cycle has been logged.
	cyclic sync.Map
}

// New returns a controller that has started nothing and written nothing.
func New(config Config) *Controller {
	c := &Controller{config: config, byLabels: index.NewByLabels(config.Roles), selectors: index.NewSelectors()}
	c.queue = worker.NewQueue("ClusterRoleAggregator", workers, c.sync)
	return c
}

// Run aggregates until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	return worker.Loop{
		Queues:   []*worker.Queue{c.queue},
		Handlers: []worker.Handler{worker.On(c.config.Roles, c.roleChanged)},
	}.Run(ctx)
}

func selectorsOf(role *rbacv1.ClusterRole) []metav1.LabelSelector {
	if role == nil || role.AggregationRule == nil {
		return nil
	}
	return role.AggregationRule.ClusterRoleSelectors
}

// roleChanged can keep the index itself, since it sees the events of aggregates and of their sources in one order.
func (c *Controller) roleChanged(change worker.Change[*rbacv1.ClusterRole]) {
	name := change.Versions()[0].Name
	owner := func(position int) cache.ObjectName {
		return cache.ObjectName{Name: name + "/" + strconv.Itoa(position)}
	}
	for i := range selectorsOf(change.Old) {
		c.selectors.Delete(owner(i))
	}
	for i, selector := range selectorsOf(change.New) {
		_, _ = c.selectors.Set(owner(i), &selector) // the sync reports one that is invalid
	}
	for _, role := range change.Versions() {
		if role.AggregationRule != nil {
			c.queue.Add(cache.ObjectName{Name: name})
		}
		for _, selector := range c.selectors.Matching(metav1.NamespaceNone, role.Labels) {
			aggregate, _, _ := strings.Cut(selector.Name, "/")
			c.queue.Add(cache.ObjectName{Name: aggregate})
		}
	}
}

func (c *Controller) find(selector labels.Selector) []*rbacv1.ClusterRole {
	return c.byLabels.Matching(metav1.NamespaceNone, selector)
}

func (c *Controller) sync(ctx context.Context, key cache.ObjectName) error {
	role, found := index.Get(c.config.Roles, key)
	if !found || role.AggregationRule == nil {
		c.cyclic.Delete(key.Name)
		return nil
	}
	logger := klog.FromContext(ctx)
	sources, err := Sources(role, c.find)
	if err != nil {
		logger.Error(err, "The role stays as it is")
		return nil
	}
	if cycle := Cycle(role, c.find); cycle == nil {
		c.cyclic.Delete(key.Name)
	} else if _, logged := c.cyclic.LoadOrStore(key.Name, true); !logged {
		logger.Info("These roles aggregate each other, so a rule that is withdrawn stays in them", "cycle", cycle)
	}

	rules := Rules(sources)
	if sameRules(rules, role.Rules) {
		return nil
	}
	if err := c.apply(ctx, role, rules); err != nil && !failure.Gone(err, key.Name) { // a change brings the key back
		return fmt.Errorf("applying its rules: %w", err)
	}
	return nil
}

func (c *Controller) apply(ctx context.Context, role *rbacv1.ClusterRole, rules []rbacv1.PolicyRule) error {
	if len(rules) == 0 {
		// An apply with no rules removes only those that the controller wrote. The cache does not say who did.
		live, err := c.config.Client.Get(ctx, role.Name, metav1.GetOptions{})
		if err != nil || !slices.ContainsFunc(live.ManagedFields, ownsRules) {
			return err
		}
	}
	patch, err := json.Marshal(struct {
		*rbacapply.ClusterRoleApplyConfiguration
		Rules []rbacv1.PolicyRule `json:"rules,omitempty"`
	}{rbacapply.ClusterRole(role.Name).WithUID(role.UID).WithResourceVersion(role.ResourceVersion), rules})
	if err != nil {
		return err
	}
	_, err = c.config.Client.Patch(ctx, role.Name, types.ApplyPatchType, patch,
		metav1.PatchOptions{FieldManager: fieldManager, Force: new(true)})
	return err
}

// ownsRules needs no look at the fields, since the controller applies no others.
func ownsRules(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager }
