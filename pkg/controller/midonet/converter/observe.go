package converter

import (
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	midonetv1 "github.com/reeve-k8s/reeve/pkg/apis/midonet/v1"
	"github.com/reeve-k8s/reeve/pkg/internal/failure"
	"github.com/reeve-k8s/reeve/staging/index"
)

// observer reads the caches for one sync, and notes each answer that may trail the previous leader.
type observer struct {
	*keeper
	doubts []doubt
}

// query is how to ask the API server what a cache was asked.
type query struct {
	resource  schema.GroupVersionResource
	namespace string
	options   metav1.ListOptions
}

// doubt is a query, with the resource versions that the cache gave for it.
type doubt struct {
	query
	versions map[cache.ObjectName]string
}

// list returns what read finds in informer's cache, which must be what q would find.
func list[T index.Object](o *observer, informer cache.TypedSharedIndexInformer[T], q query, read func() []T) []T {
	// Ask before reading: a cache that catches up later says nothing about what was read.
	current := o.config.Baseline.Reached(informer.GetStore())
	objects := read()
	if !current {
		versions := map[cache.ObjectName]string{}
		for _, obj := range objects {
			versions[cache.MetaObjectToName(obj)] = obj.GetResourceVersion()
		}
		o.doubts = append(o.doubts, doubt{query: q, versions: versions})
	}
	return objects
}

// get returns the object under key, or nil.
func get[T index.Object](o *observer, informer cache.TypedSharedIndexInformer[T], resource schema.GroupVersionResource, key cache.ObjectName) (obj T) {
	byName := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, key.Name).String()}
	list(o, informer, query{resource, key.Namespace, byName}, func() []T {
		var found bool
		if obj, found = index.Get(informer, key); found {
			return []T{obj}
		}
		return nil
	})
	return obj
}

// owned returns the Translations that were made from any object of this kind
// and name, and whose resources MidoNet may still hold.
func (o *observer) owned(kind string, owner cache.ObjectName) []*midonetv1.Translation {
	var owned []*midonetv1.Translation
	for _, cached := range o.byOwner.Under(ownerKey(kind, owner)) {
		t := o.translations.Get(cache.MetaObjectToName(cached))
		if t == nil {
			// We have deleted it, and this is what the cache is about to show.
			t = cached.DeepCopy()
			t.DeletionTimestamp, t.Generation = new(metav1.Now()), t.Generation+1
		}
		if t.DeletionTimestamp == nil || slices.Contains(t.Finalizers, midonetv1.Finalizer) {
			owned = append(owned, t)
		}
	}
	return owned
}

// confirm fails unless the API server agrees with all that is in doubt.
func (o *observer) confirm(ctx context.Context) error {
	for _, d := range o.doubts {
		live, err := o.config.Live.Resource(d.resource).Namespace(d.namespace).List(ctx, d.options)
		if err != nil {
			return fmt.Errorf("checking the cache of %s: %w", d.resource.Resource, err)
		}
		versions := map[cache.ObjectName]string{}
		for i := range live.Items {
			versions[cache.MetaObjectToName(&live.Items[i])] = live.Items[i].ResourceVersion
		}
		if !maps.Equal(versions, d.versions) {
			return failure.ErrStale
		}
	}
	return nil
}

// doubtTranslations has confirm check the Translations of this owner that carry
// a label. Call it before owned, where their status decides what is deleted.
func (o *observer) doubtTranslations(kind string, owner cache.ObjectName, label, value string) {
	q := query{resource: midonetv1.Resource, options: metav1.ListOptions{LabelSelector: label + "=" + value}}
	list(o, o.config.Translations.Informer, q, func() []*midonetv1.Translation {
		return slices.DeleteFunc(o.byOwner.Under(ownerKey(kind, owner)), func(t *midonetv1.Translation) bool { return t.Labels[label] != value })
	})
}
