package namespace

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

func TestAReportIsWordedAsStockWouldAndWrittenOnce(t *testing.T) {
	r := report{
		discoveryErr: &discovery.ErrGroupDiscoveryFailed{Groups: map[schema.GroupVersion]error{{Group: "metrics.k8s.io", Version: "v1"}: errors.New("down")}},
		remaining:    map[schema.GroupResource]int{}, finalizers: map[string]int{},
	}
	held := metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Finalizers: []string{"example.com/hold"}}}
	r.add(schema.GroupResource{Resource: "secrets"}, []metav1.PartialObjectMetadata{held, {}}, errors.New("refused"))
	r.add(schema.GroupResource{Group: "apps", Resource: "deployments"}, []metav1.PartialObjectMetadata{held}, nil)

	status := r.status(corev1.NamespaceStatus{}, time.Unix(1, 0))
	var have []string
	for _, condition := range status.Conditions {
		have = append(have, string(condition.Status)+" "+condition.Message)
	}
	if diff := cmp.Diff([]string{
		"True Discovery failed for some groups, 1 failing: unable to retrieve the complete list of server APIs: metrics.k8s.io/v1: down",
		"False All legacy kube types successfully parsed",
		"True Failed to delete all resource types, 1 remaining: refused",
		"True Some resources are remaining: deployments.apps has 1 resource instances, secrets. has 2 resource instances",
		"True Some content in the namespace has finalizers remaining: example.com/hold in 2 resource instances",
	}, have); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(status, r.status(status, time.Unix(2, 0))); diff != "" {
		t.Errorf("The same report would be written again: %s", diff)
	}
}
