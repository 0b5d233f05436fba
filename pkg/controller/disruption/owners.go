package disruption

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/index"
)

// errNotBuiltIn sends an owner on to the scale subresource.
var errNotBuiltIn = errors.New("not a known built-in owner")

// ownerFinder finds the owner whose replicas a pod's controller reference stands for.
type ownerFinder struct {
	config    *Config
	scales    *scaleReader
	namespace string
	live      liveReads
}

func (f ownerFinder) find(ctx context.Context, ref reference) (owner, error) {
	version, err := schema.ParseGroupVersion(ref.apiVersion)
	if err != nil {
		return owner{}, fault{err}
	}
	found, err := f.builtIn(ctx, ref)
	// A built-in owner that the cache lacks may only be new, so it is asked for too.
	if errors.Is(err, errNotBuiltIn) {
		return f.scales.read(ctx, f.namespace, version.WithKind(ref.kind), ref)
	}
	return found, err
}

func (f ownerFinder) builtIn(ctx context.Context, ref reference) (owner, error) {
	client, config := f.config.Client, f.config
	switch {
	case ref.is("ReplicationController", corev1.GroupName):
		return read[*corev1.ReplicationController](ctx, f, ref, replicationControllerOwner,
			config.ReplicationControllers, f.live.replicationControllers, client.CoreV1().ReplicationControllers(f.namespace).Get)
	case ref.is("StatefulSet", appsv1.GroupName):
		return read[*appsv1.StatefulSet](ctx, f, ref, statefulSetOwner,
			config.StatefulSets, f.live.statefulSets, client.AppsV1().StatefulSets(f.namespace).Get)
	case !ref.is("ReplicaSet", appsv1.GroupName, "extensions"):
		return owner{}, errNotBuiltIn
	}

	replicaSet, err := read[*appsv1.ReplicaSet](ctx, f, ref, replicaSetOwner,
		config.ReplicaSets, f.live.replicaSets, client.AppsV1().ReplicaSets(f.namespace).Get)
	switch {
	case err != nil || replicaSet.controller.kind != "Deployment":
		return replicaSet, err
	case replicaSet.controller.is("Deployment", appsv1.GroupName, "extensions"):
		// A Deployment counts once, however many ReplicaSets a rollout gives it.
		return read[*appsv1.Deployment](ctx, f, replicaSet.controller, deploymentOwner,
			config.Deployments, f.live.deployments, client.AppsV1().Deployments(f.namespace).Get)
	default:
		return owner{}, errNotBuiltIn
	}
}

// read returns the built-in owner that ref names, from its cache or else live.
func read[T cache.Object](ctx context.Context, f ownerFinder, ref reference, asOwner func(T) owner,
	informer cache.TypedSharedIndexInformer[T], live bool, get func(context.Context, string, metav1.GetOptions) (T, error),
) (owner, error) {
	var obj T
	var found bool
	if !live {
		obj, found = index.Get(informer, cache.NewObjectName(f.namespace, ref.name))
	} else {
		var err error
		obj, err = get(ctx, ref.name, metav1.GetOptions{})
		if found = err == nil; !found && !apierrors.IsNotFound(err) {
			return owner{}, err
		}
	}
	if !found || asOwner(obj).uid != ref.uid {
		return owner{}, errNotBuiltIn
	}
	return asOwner(obj), nil
}

// is reports whether r names this kind in one of the groups, at any version.
func (r reference) is(kind string, groups ...string) bool {
	version, err := schema.ParseGroupVersion(r.apiVersion)
	return err == nil && r.kind == kind && slices.Contains(groups, version.Group)
}
