package history

import (
	"encoding/json"
	"slices"

	certificatesv1beta1 "k8s.io/api/certificates/v1beta1"
	resourcev1beta2 "k8s.io/api/resource/v1beta2"
	storagev1beta1 "k8s.io/api/storage/v1beta1"
	migrationv1beta1 "k8s.io/api/storagemigration/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// storedAsBeta have the same fields as v1. For a release after a kind turns stable, etcd still gets the beta version.
var storedAsBeta = []schema.GroupVersion{
	certificatesv1beta1.SchemeGroupVersion, migrationv1beta1.SchemeGroupVersion, resourcev1beta2.SchemeGroupVersion, storagev1beta1.SchemeGroupVersion,
}

// asServed returns such an object in v1, or an invariant that waits for that type would never be asked.
func asServed(obj runtime.Object) (runtime.Object, error) {
	stored := obj.GetObjectKind().GroupVersionKind()
	if !slices.Contains(storedAsBeta, stored.GroupVersion()) {
		return obj, nil
	}
	kind := stored.GroupKind().WithVersion("v1")
	served, err := scheme.Scheme.New(kind)
	if err != nil {
		return nil, err
	}
	fields, err := json.Marshal(obj)
	if err == nil {
		err = json.Unmarshal(fields, served)
	}
	served.GetObjectKind().SetGroupVersionKind(kind)
	return served, err
}
