package manager

import (
	"context"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/secretcache"
)

// Metadata returns a cache of a resource's metadata, without annotations.
func (f InformerFactory) Metadata(
	resource schema.GroupVersionResource,
) cache.TypedSharedIndexInformer[*metav1.PartialObjectMetadata] {
	strip := func(obj any) (any, error) {
		if partial, ok := obj.(*metav1.PartialObjectMetadata); ok {
			partial.Annotations = nil
		}
		return trim(obj)
	}
	build := func(cache.Store) informers.Source {
		return informers.Source{
			ListerWatcher: informers.ListWatch(f.clients.metadata.Resource(resource).Namespace(f.filter.Namespace), f.tweak),
			Example:       &metav1.PartialObjectMetadata{}, Transform: strip,
		}
	}
	return cache.NewTypedSharedIndexInformer[*metav1.PartialObjectMetadata](
		f.informer(resource, reflect.TypeFor[*metav1.PartialObjectMetadata](), build))
}

// Secrets returns the cache of the Secrets of one type, which holds none of their data.
func (f InformerFactory) Secrets(ofType corev1.SecretType) secretcache.Informer {
	f.filter.Fields = fields.OneTermEqualSelector("type", string(ofType)).String()
	build := func(cache.Store) informers.Source {
		return informers.Source{
			ListerWatcher: informers.ListWatch(f.clients.typed.CoreV1().Secrets(f.filter.Namespace), f.tweak),
			Example:       &corev1.Secret{}, Transform: secretcache.Transform,
		}
	}
	return cache.NewTypedSharedIndexInformer[*secretcache.Secret](f.informer(
		corev1.SchemeGroupVersion.WithResource("secrets"), reflect.TypeFor[*secretcache.Secret](), build))
}

// ListWholePods reads pods live, as the daemon, for a controller that needs more than compact pods hold.
func (f InformerFactory) ListWholePods(
	ctx context.Context, namespace string, opts metav1.ListOptions,
) (*corev1.PodList, error) {
	return f.clients.typed.CoreV1().Pods(namespace).List(ctx, opts)
}
