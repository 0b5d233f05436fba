package manager

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/informers/apps"
	"k8s.io/client-go/informers/batch"
	"k8s.io/client-go/informers/core"
	"k8s.io/client-go/informers/internalinterfaces"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/internal/intern"
	"github.com/reeve-k8s/reeve/staging/internal/prune"
	"github.com/reeve-k8s/reeve/staging/workloadcache"
)

// Deployments returns the cache of Deployments, which holds no pod template.
func (f InformerFactory) Deployments() workloadcache.DeploymentInformer {
	group := apps.New(compacting(f, workloadcache.CompactDeployment), f.filter.Namespace, f.tweak)
	return cache.NewTypedSharedIndexInformer[*workloadcache.Deployment](group.V1().Deployments().Informer())
}

// ReplicaSets returns the cache of ReplicaSets, which holds no pod template.
func (f InformerFactory) ReplicaSets() workloadcache.ReplicaSetInformer {
	group := apps.New(compacting(f, workloadcache.CompactReplicaSet), f.filter.Namespace, f.tweak)
	return cache.NewTypedSharedIndexInformer[*workloadcache.ReplicaSet](group.V1().ReplicaSets().Informer())
}

// ReplicationControllers returns the cache of ReplicationControllers, which holds no pod template.
func (f InformerFactory) ReplicationControllers() workloadcache.ReplicaSetInformer {
	group := core.New(compacting(f, workloadcache.CompactReplicationController), f.filter.Namespace, f.tweak)
	return cache.NewTypedSharedIndexInformer[*workloadcache.ReplicaSet](group.V1().ReplicationControllers().Informer())
}

// StatefulSets returns the cache of StatefulSets, which holds no pod template.
func (f InformerFactory) StatefulSets() workloadcache.StatefulSetInformer {
	group := apps.New(compacting(f, workloadcache.CompactStatefulSet), f.filter.Namespace, f.tweak)
	return cache.NewTypedSharedIndexInformer[*workloadcache.StatefulSet](group.V1().StatefulSets().Informer())
}

// DaemonSets returns the cache of DaemonSets, which holds of a pod template only what chooses Nodes.
func (f InformerFactory) DaemonSets() workloadcache.DaemonSetInformer {
	group := apps.New(omitting(f, workloadcache.CompactDaemonSet, bulkOfTemplate...), f.filter.Namespace, f.tweak)
	return cache.NewTypedSharedIndexInformer[*workloadcache.DaemonSet](group.V1().DaemonSets().Informer())
}

// ControllerRevisions returns the cache of ControllerRevisions, which holds only a digest of their data.
func (f InformerFactory) ControllerRevisions() workloadcache.ControllerRevisionInformer {
	group := apps.New(omitting(f, workloadcache.CompactControllerRevision), f.filter.Namespace, f.tweak)
	informer := group.V1().ControllerRevisions().Informer()
	return cache.NewTypedSharedIndexInformer[*workloadcache.ControllerRevision](informer)
}

// Jobs returns the cache of Jobs, which holds no pod template.
func (f InformerFactory) Jobs() workloadcache.JobInformer {
	group := batch.New(omitting(f, workloadcache.CompactJob, bulkOfTemplate...), f.filter.Namespace, f.tweak)
	return cache.NewTypedSharedIndexInformer[*workloadcache.Job](group.V1().Jobs().Informer())
}

// CronJobs returns the cache of CronJobs, which holds no Job template.
func (f InformerFactory) CronJobs() workloadcache.CronJobInformer {
	group := batch.New(omitting(f, workloadcache.CompactCronJob, "spec.jobTemplate"), f.filter.Namespace, f.tweak)
	return cache.NewTypedSharedIndexInformer[*workloadcache.CronJob](group.V1().CronJobs().Informer())
}

var bulkOfTemplate = []string{
	"spec.template.metadata",
	"spec.template.spec.containers",
	"spec.template.spec.initContainers",
	"spec.template.spec.volumes",
}

// generated lets client-go's generated informers draw on the factory.
type generated struct {
	factory InformerFactory
	// compact, if set, turns each object into one of type holds.
	compact cache.TransformFunc
	holds   reflect.Type
	// The fields in omitted are never decoded. With digests, the pod spec is replaced by its digest and its images.
	omitted []string
	digests bool
}

func compacting[Whole, Compact runtime.Object](f InformerFactory, compact func(Whole) Compact) generated {
	g := omitting(f, compact)
	g.digests = true
	return g
}

func omitting[Whole, Compact runtime.Object](
	f InformerFactory, compact func(Whole) Compact, paths ...string,
) generated {
	return generated{factory: f, omitted: paths, holds: reflect.TypeFor[Compact](), compact: func(obj any) (any, error) {
		if whole, ok := obj.(Whole); ok {
			intern.Object(obj.(metav1.Object))
			return compact(whole), nil
		}
		return obj, nil
	}}
}

func (g generated) InformerFor(example runtime.Object, _ internalinterfaces.NewInformerFunc) cache.SharedIndexInformer {
	kinds, _, err := scheme.Scheme.ObjectKinds(example)
	utilruntime.Must(err)
	resource, _ := meta.UnsafeGuessKindToResource(kinds[0]) // right for every built-in kind
	message := reflect.TypeOf(example)
	holds, transform := message, cache.TransformFunc(trim)
	if g.compact != nil {
		holds, transform = g.holds, g.compact
	}
	return g.factory.informer(resource, holds, func(cache.Store) informers.Source {
		omitted := slices.Clone(g.omitted)
		if !g.factory.inspected(resource.GroupResource()) {
			omitted = append(omitted, "metadata.managedFields")
		}
		if _, isNode := example.(*corev1.Node); isNode {
			omitted = append(omitted, "status.images") // most of a Node
		}
		mask := prune.Without(message, omitted...)
		if g.digests {
			mask = mask.Digesting(message, "spec.template.spec.hostname", "containers.image")
		}
		client, err := prune.NewClient(g.factory.clients.watching, g.factory.clients.transport, kinds[0], mask)
		utilruntime.Must(err) // other clients have been built from the same two
		source := cache.NewFilteredListWatchFromClient(client, resource.Resource, g.factory.filter.Namespace, g.factory.tweak)
		return informers.Source{ListerWatcher: source, Example: example, Transform: transform}
	})
}

// trim is the transform of a built-in kind that keeps its type. It may see an object twice while a list is streamed,
// but never one that a cache already holds.
func trim(obj any) (any, error) {
	if object, ok := obj.(metav1.Object); ok {
		intern.Object(object)
	}
	return informers.DropManagedFields(obj)
}

// Start does nothing: the manager starts informers.
func (generated) Start(<-chan struct{}) {}

func (generated) InformerName() *cache.InformerName { return nil }
