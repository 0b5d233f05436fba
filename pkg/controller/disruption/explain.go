package disruption

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// Explanation is what the controller's rules make of one budget.
type Explanation struct {
	// Fault is why the budget cannot be computed. With it, only Wanted is set.
	Fault error
	// Status is what the budget's should be, and Current is whether it is.
	Status  policyv1.PodDisruptionBudgetStatus
	Current bool
	// Unhealthy names the pods that do not count.
	Unhealthy []string
	// Wanted is how many pods there will be once their owners have made them all.
	Wanted int32
}

// NeverAllows reports whether the budget would allow nothing even with every pod healthy.
func (e Explanation) NeverAllows() bool {
	return e.Wanted > 0 && (e.Status.ExpectedPods == 0 || e.Status.DesiredHealthy >= e.Wanted)
}

// Owners reads the pods' owners of the built-in kinds. Each function returns nil for one that does not exist.
type Owners struct {
	ReplicationController func(cache.ObjectName) (*corev1.ReplicationController, error)
	ReplicaSet            func(cache.ObjectName) (*appsv1.ReplicaSet, error)
	Deployment            func(cache.ObjectName) (*appsv1.Deployment, error)
	StatefulSet           func(cache.ObjectName) (*appsv1.StatefulSet, error)
}

// Explain computes a budget over the pods that it selects. Of config it needs Clock and, for custom owners,
// Mapper, ScaleKinds and Scales.
func Explain(
	ctx context.Context, config Config, builtIn Owners, budget *policyv1.PodDisruptionBudget, pods []*podcache.Pod,
) (Explanation, error) {
	finder := ownerFinder{scales: newScaleReader(&config), namespace: budget.Namespace, get: builtIn.get}
	owners, err := sumScales(ctx, pods, finder.find)
	if err != nil && !needsScale(budget.Spec) {
		// Such a budget does without owners. They only tell whether more pods are to come.
		owners, err = ownersScale{unmanaged: make([]string, len(pods))}, nil
	}
	var d desired
	if err == nil {
		d, err = plan(observed{budget: budget, pods: pods, owners: owners}, config.Clock.Now())
	}
	if isFault(err) {
		return Explanation{Fault: err, Wanted: int32(len(pods))}, nil //nolint:gosec // no cluster has 2^31 pods
	} else if err != nil {
		return Explanation{}, err
	}
	e := Explanation{Status: d.status, Current: sameStatus(budget.Status, d.status)}
	e.Wanted = owners.replicas + int32(len(owners.unmanaged)) //nolint:gosec // no cluster has 2^31 pods
	for _, pod := range pods {
		if !healthy(pod, &d.status) {
			e.Unhealthy = append(e.Unhealthy, pod.Name)
		}
	}
	return e, nil
}

func (o Owners) get(_ context.Context, kind string, key cache.ObjectName) (owner, error) {
	switch kind {
	case "ReplicationController":
		return readOwner(o.ReplicationController, key, workloadcache.CompactReplicationController,
			replicationControllerOwner)
	case "ReplicaSet":
		return readOwner(o.ReplicaSet, key, workloadcache.CompactReplicaSet, replicaSetOwner)
	case "Deployment":
		return readOwner(o.Deployment, key, workloadcache.CompactDeployment, deploymentOwner)
	default:
		return readOwner(o.StatefulSet, key, workloadcache.CompactStatefulSet, statefulSetOwner)
	}
}

func readOwner[Whole any, Compact runtime.Object](
	get func(cache.ObjectName) (*Whole, error), key cache.ObjectName,
	compact func(*Whole) Compact, asOwner func(Compact) owner,
) (owner, error) {
	obj, err := get(key)
	if obj == nil || err != nil {
		return owner{}, err
	}
	return asOwner(compact(obj)), nil
}
