package metacache

import (
	"context"
	"errors"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/internal/informers"
	"github.com/reeve-k8s/reeve/staging/internal/intern"
	"github.com/reeve-k8s/reeve/staging/internal/prune"
)

const pageSize = 500

// metadataKey is the key of a cache that this package opens itself.
func metadataKey(resource schema.GroupVersionResource) informers.Key {
	return informers.Key{Resource: resource, Type: reflect.TypeFor[Set]()}
}

// Client reads the metadata of any resource.
type Client struct {
	metadata.Interface
	watch prune.MetadataWatch
}

// NewClient returns a client whose watches skip the bulk of what the caches drop.
func NewClient(config *rest.Config) (Client, error) {
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return Client{}, err
	}
	client, clientErr := metadata.NewForConfigAndClient(config, transport)
	pruning, watchErr := prune.NewMetadataWatch(config, transport, decoded)
	return Client{Interface: client, watch: pruning}, errors.Join(clientErr, watchErr)
}

// decoded has the annotations, since one of them ends a streamed list.
var decoded = prune.Without(
	reflect.TypeFor[metav1.PartialObjectMetadata](),
	"metadata.labels",
	"metadata.managedFields",
)

func newSource(client Client, resource schema.GroupVersionResource) informers.Source {
	source := &cache.ListWatch{
		// The reflector's own options accept a stale list, and may ask for it in one piece.
		ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
			page, err := client.Resource(resource).List(ctx, metav1.ListOptions{Limit: pageSize, Continue: opts.Continue})
			if err != nil {
				return nil, err
			}
			for i := range page.Items {
				strip(&page.Items[i]) // now, since the transform runs only when all pages are in memory
			}
			return page, nil
		},
		WatchFuncWithContext: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
			return client.watch(ctx, resource, opts)
		},
	}
	return informers.Source{ListerWatcher: source, Example: &metav1.PartialObjectMetadata{}, Transform: transform}
}

func transform(obj any) (any, error) {
	if partial, ok := obj.(*metav1.PartialObjectMetadata); ok {
		strip(partial)
	}
	return obj, nil
}

// strip drops the annotations above all: the one that kubectl apply leaves on a Secret repeats its data.
func strip(obj *metav1.PartialObjectMetadata) {
	*obj = metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Name:              obj.Name,
		Namespace:         intern.String(obj.Namespace),
		UID:               obj.UID,
		ResourceVersion:   obj.ResourceVersion,
		CreationTimestamp: obj.CreationTimestamp,
		DeletionTimestamp: obj.DeletionTimestamp,
		OwnerReferences:   obj.OwnerReferences,
		Finalizers:        obj.Finalizers,
	}}
}
