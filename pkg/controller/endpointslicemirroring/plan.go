package endpointslicemirroring

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	sliceutil "k8s.io/endpointslice/util"
)

// ManagedBy is the value of the slices' managed-by label.
const ManagedBy = "endpointslicemirroring-controller.k8s.io"

var endpointsKind = corev1.SchemeGroupVersion.WithKind("Endpoints")

type writes struct {
	create, update, delete []*discoveryv1.EndpointSlice
	// These count endpoints, for the metrics.
	added, updated, removed int
}

func (w writes) any() bool { return len(w.create)+len(w.update)+len(w.delete) > 0 }

// plan returns the fewest writes that turn the existing slices into mirror.
func plan(endpoints *corev1.Endpoints, mirror Mirror, existing []*discoveryv1.EndpointSlice) writes {
	var w writes
	kept := map[sliceKey]*discoveryv1.EndpointSlice{}
	byName := func(a, b *discoveryv1.EndpointSlice) int { return cmp.Compare(a.Name, b.Name) }
	for _, slice := range slices.SortedFunc(slices.Values(existing), byName) {
		key := keyOf(slice.AddressType, slice.Ports)
		if _, wanted := mirror.slices[key]; wanted && kept[key] == nil {
			kept[key] = slice
		} else if slice.DeletionTimestamp == nil {
			w.delete, w.removed = append(w.delete, slice), w.removed+len(slice.Endpoints)
		}
	}

	for key, wanted := range mirror.slices {
		slice := kept[key]
		if same := w.countChanges(slice, wanted.endpoints); same && hasMetadataOf(slice, endpoints) {
			continue
		}
		// A delete and a create become one update. A slice cannot change its family.
		spare := slices.IndexFunc(w.delete, func(s *discoveryv1.EndpointSlice) bool { return s.AddressType == key.family })
		if slice == nil && spare >= 0 {
			slice = w.delete[spare]
			w.delete = slices.Delete(w.delete, spare, spare+1)
		}
		if slice != nil {
			w.update = append(w.update, render(slice.DeepCopy(), endpoints, wanted))
		} else if endpoints.DeletionTimestamp == nil {
			blank := &discoveryv1.EndpointSlice{AddressType: key.family}
			blank.Namespace, blank.GenerateName = endpoints.Namespace, endpoints.Name+"-"
			w.create = append(w.create, render(blank, endpoints, wanted))
		}
	}
	return w
}

// countChanges reports whether slice, which may be nil, holds just these endpoints.
func (w *writes) countChanges(slice *discoveryv1.EndpointSlice, wanted sliceutil.EndpointSet) (same bool) {
	before, found := w.added+w.updated+w.removed, sliceutil.EndpointSet{}
	if slice != nil {
		for i := range slice.Endpoints {
			have := &slice.Endpoints[i]
			want := wanted.Get(have)
			if want == nil || found.Has(have) {
				w.removed++
			} else if found.Insert(have); !sliceutil.EndpointsEqualBeyondHash(have, want) {
				w.updated++
			}
		}
	}
	w.added += len(wanted) - len(found)
	return w.added+w.updated+w.removed == before
}

func hasMetadataOf(slice *discoveryv1.EndpointSlice, endpoints *corev1.Endpoints) bool {
	return metav1.IsControlledBy(slice, endpoints) &&
		maps.Equal(slice.Labels, labelsFor(endpoints)) && maps.Equal(slice.Annotations, annotationsFor(endpoints))
}

func labelsFor(endpoints *corev1.Endpoints) map[string]string {
	return labels.Merge(endpoints.Labels,
		labels.Set{discoveryv1.LabelServiceName: endpoints.Name, discoveryv1.LabelManagedBy: ManagedBy})
}

func annotationsFor(endpoints *corev1.Endpoints) map[string]string {
	annotations := maps.Clone(endpoints.Annotations)
	delete(annotations, corev1.EndpointsLastChangeTriggerTime)
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	return annotations
}

func render(slice *discoveryv1.EndpointSlice, endpoints *corev1.Endpoints, wanted content) *discoveryv1.EndpointSlice {
	slice.Labels, slice.Annotations = labelsFor(endpoints), annotationsFor(endpoints)
	slice.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(endpoints, endpointsKind)}
	slice.Ports, slice.Endpoints = wanted.ports, nil
	for _, endpoint := range wanted.endpoints {
		slice.Endpoints = append(slice.Endpoints, *endpoint)
	}
	slices.SortFunc(slice.Endpoints,
		func(a, b discoveryv1.Endpoint) int { return slices.Compare(a.Addresses, b.Addresses) })
	return slice
}
