package kube

import (
	"context"
	"fmt"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/disruption"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/resource"
)

// Budget computes a budget as the disruption controller would, from live reads.
func (c *Cluster) Budget(ctx context.Context, budget *policyv1.PodDisruptionBudget) (disruption.Explanation, error) {
	apps := c.AppsV1()
	owners := disruption.Owners{
		ReplicationController: live(ctx, c.CoreV1().ReplicationControllers(budget.Namespace).Get),
		ReplicaSet:            live(ctx, apps.ReplicaSets(budget.Namespace).Get),
		Deployment:            live(ctx, apps.Deployments(budget.Namespace).Get),
		StatefulSet:           live(ctx, apps.StatefulSets(budget.Namespace).Get),
	}
	return c.BudgetFrom(ctx, budget, owners, func(selector labels.Selector) ([]*podcache.Pod, error) {
		list, err := c.CoreV1().Pods(budget.Namespace).List(ctx, Cached(metav1.ListOptions{LabelSelector: selector.String()}))
		if err != nil {
			return nil, err
		}
		var pods []*podcache.Pod
		for _, pod := range ByName(resource.Pointers(list.Items)) {
			pods = append(pods, podcache.Compact(pod, nil))
		}
		return pods, nil
	})
}

func live[T any](
	ctx context.Context,
	get func(context.Context, string, metav1.GetOptions) (*T, error),
) func(cache.ObjectName) (*T, error) {
	return func(key cache.ObjectName) (*T, error) { return Optional(get(ctx, key.Name, metav1.GetOptions{})) }
}

// BudgetFrom is Budget for a caller that has its own way to the pods and their owners.
func (c *Cluster) BudgetFrom(
	ctx context.Context,
	budget *policyv1.PodDisruptionBudget,
	owners disruption.Owners,
	find func(labels.Selector) ([]*podcache.Pod, error),
) (disruption.Explanation, error) {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return disruption.Explanation{Fault: fmt.Errorf("spec.selector: %w", err)}, nil
	}
	var pods []*podcache.Pod
	if budget.Spec.Selector != nil {
		if pods, err = find(selector); err != nil {
			return disruption.Explanation{}, err
		}
	}
	explanation, err := disruption.Explain(
		ctx,
		disruption.Config{Clock: c.Clock, Mapper: c.Mapper, ScaleKinds: c.scaleKinds, Scales: c.Scales},
		owners,
		budget,
		pods,
	)
	// A whole number can guard some of an owner's pods, such as a database's primary. No more of those are to come.
	if err == nil && countsPods(budget) && int(explanation.Wanted) > len(pods) &&
		!selectsNewPods(owners, selector, pods[0]) {
		explanation.Wanted = int32(len(pods)) //nolint:gosec // no cluster has 2^31 pods
	}
	return explanation, err
}

// countsPods reports whether a budget has the one form that needs no owners.
func countsPods(budget *policyv1.PodDisruptionBudget) bool {
	return budget.Spec.MinAvailable != nil && budget.Spec.MinAvailable.Type == intstr.Int
}

// selectsNewPods reports whether the pods that a pod's owner makes are born matching. If that cannot be told, it says yes.
func selectsNewPods(owners disruption.Owners, selector labels.Selector, pod *podcache.Pod) bool {
	switch owner := ptr.Deref(metav1.GetControllerOf(pod), metav1.OwnerReference{}); owner.Kind {
	case "ReplicaSet":
		set, err := owners.ReplicaSet(cache.NewObjectName(pod.Namespace, owner.Name))
		return err != nil || set == nil || selector.Matches(labels.Set(set.Spec.Template.Labels))
	case "StatefulSet":
		set, err := owners.StatefulSet(cache.NewObjectName(pod.Namespace, owner.Name))
		return err != nil || set == nil || selector.Matches(labels.Set(set.Spec.Template.Labels))
	}
	return true
}

// IsAgones recognises the budget with which Agones protects running matches.
func IsAgones(budget *policyv1.PodDisruptionBudget) bool {
	return budget.Spec.Selector != nil && budget.Spec.Selector.MatchLabels["agones.dev/safe-to-evict"] == "false"
}

// Limit returns the field that sets a budget's size.
func Limit(budget *policyv1.PodDisruptionBudget) string {
	switch spec := budget.Spec; {
	case spec.MaxUnavailable != nil:
		return "maxUnavailable is " + spec.MaxUnavailable.String()
	case spec.MinAvailable != nil:
		return "minAvailable is " + spec.MinAvailable.String()
	}
	return "it sets neither minAvailable nor maxUnavailable"
}

// Loosen returns a command after which a budget lets one pod be away.
func Loosen(budget *policyv1.PodDisruptionBudget, e disruption.Explanation) string {
	patch := `{"minAvailable":null,"maxUnavailable":1}`
	if e.Fault != nil || e.Status.ExpectedPods == 0 || countsPods(budget) {
		patch = fmt.Sprintf(`{"minAvailable":%d,"maxUnavailable":null}`, max(0, e.Wanted-1))
	}
	return fmt.Sprintf(
		`kubectl -n %s patch pdb %s --type=merge -p '{"spec":%s}'`,
		budget.Namespace,
		text.Word(budget.Name),
		patch,
	)
}
