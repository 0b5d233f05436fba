package podautoscaler

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	customv1beta1 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta1"
)

// The integration tests' adapter serves v1beta2.
func TestAnAdapterThatServesOnlyV1beta1(t *testing.T) {
	version, series := customv1beta1.SchemeGroupVersion, &metav1.LabelSelector{MatchLabels: map[string]string{"verb": "get"}}
	routes := http.NewServeMux()
	routes.HandleFunc("/apis/"+version.Group, func(w http.ResponseWriter, _ *http.Request) {
		versions := []metav1.GroupVersionForDiscovery{{GroupVersion: version.String(), Version: version.Version}}
		if err := json.NewEncoder(w).Encode(metav1.APIGroup{Versions: versions}); err != nil {
			t.Error(err)
		}
	})
	routes.HandleFunc("/apis/"+version.String()+"/namespaces/shop/pods/*/requests", func(w http.ResponseWriter, req *http.Request) {
		if query := req.URL.Query(); query.Get("labelSelector") != "app=web" || query.Get("metricLabelSelector") != "verb=get" {
			t.Errorf("The query is %s", query)
		}
		if err := json.NewEncoder(w).Encode(customv1beta1.MetricValueList{Items: []customv1beta1.MetricValue{{
			DescribedObject: corev1.ObjectReference{Name: "web-0"}, MetricName: "requests", Selector: series,
			WindowSeconds: new(int64(60)), Value: resource.MustParse("1500m"),
		}}}); err != nil {
			t.Error(err)
		}
	})
	adapter := httptest.NewServer(routes)
	defer adapter.Close()

	client, err := NewMetricsClient(&rest.Config{Host: adapter.URL}, nil)
	if err != nil {
		t.Fatal(err)
	}
	samples, err := client.podsMetric(t.Context(), "shop", labels.SelectorFromSet(labels.Set{"app": "web"}),
		autoscalingv2.MetricIdentifier{Name: "requests", Selector: series})
	if err != nil || len(samples) != 1 || samples["web-0"].value != 1500 {
		t.Errorf("Have %+v, %v", samples, err)
	}
}
