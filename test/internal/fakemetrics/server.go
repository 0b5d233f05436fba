// Package fakemetrics serves the resource, custom and external metrics APIs on loopback. A real API server
// aggregates it, so requests are authorized, discovered and proxied as they are for a real adapter.
package fakemetrics

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

const (
	resourceAPI = "metrics.k8s.io/v1beta1"
	customAPI   = "custom.metrics.k8s.io/v1beta2"
	externalAPI = "external.metrics.k8s.io/v1beta1"

	// Hangs is an external metric whose requests are never answered.
	Hangs = "hangs"
)

// Series is one value of a metric.
type Series struct {
	// Metric is cpu or memory if there is a Container.
	Metric string
	// Resource and Name are the object that it describes. An external metric has none.
	Resource, Name, Container string
	// Labels stand for both the series' own and its object's.
	Labels labels.Set
	Value  string
}

// Server has no series until they are set.
type Server struct {
	byNamespace sync.Map
	hanging     atomic.Int32
}

// Set replaces the series of a namespace.
func (s *Server) Set(namespace string, series ...Series) { s.byNamespace.Store(namespace, series) }

// Hanging returns how many requests for Hangs are open.
func (s *Server) Hanging() int { return int(s.hanging.Load()) }

// Serve adds the three APIs to a cluster until the test ends.
func (s *Server) Serve(tb testing.TB, c *cluster.Cluster) {
	tb.Helper()
	server := httptest.NewUnstartedServer(s.handler())
	// A handshake for each request, with httptest's RSA key, would starve the test under the race detector.
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{Certificates: []tls.Certificate{harness.Try(tls.LoadX509KeyPair(c.ServingCertFile(), c.ServingKeyFile())).Must(tb)}}
	server.StartTLS()
	tb.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	address := harness.Try(url.Parse(server.URL)).Must(tb)
	var manifests strings.Builder
	fmt.Fprintf(&manifests, "---\n{apiVersion: v1, kind: Service, metadata: {namespace: default, name: metrics}, spec: {type: ExternalName, externalName: %q}}", address.Hostname())
	apis := []string{resourceAPI, customAPI, externalAPI}
	for _, api := range apis {
		group, version, _ := strings.Cut(api, "/")
		fmt.Fprintf(&manifests, `
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: %[2]s.%[1]s}, spec: {group: %[1]s, version: %[2]s,
  groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true, service: {namespace: default, name: metrics, port: %[3]s}}}`,
			group, version, address.Port())
	}
	(&harness.Env{Cluster: c}).Apply(tb, manifests.String())
	harness.Eventually(tb, func(ctx context.Context) error {
		for _, api := range apis {
			if err := c.Client.Discovery().RESTClient().Get().AbsPath("/apis", api).Do(ctx).Error(); err != nil {
				return err
			}
		}
		_, _, err := c.Client.Discovery().ServerGroupsAndResources()
		return err
	})
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	for api, served := range map[string]metav1.APIResource{
		resourceAPI: {Name: "pods", Kind: "PodMetrics"},
		customAPI:   {Name: "pods/requests", Kind: "MetricValueList"},
		externalAPI: {Name: "queue", Kind: "ExternalMetricValueList"},
	} {
		served.Namespaced, served.Verbs = true, []string{"get"}
		mux.HandleFunc("/apis/"+api, func(w http.ResponseWriter, _ *http.Request) {
			reply(w, http.StatusOK, metav1.APIResourceList{
				TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: api, APIResources: []metav1.APIResource{served},
			})
		})
	}
	const in = "/namespaces/{namespace}/"
	mux.HandleFunc("/apis/"+resourceAPI+in+"pods", s.podUsage)
	mux.HandleFunc("/apis/"+externalAPI+in+"{metric}", s.external)
	mux.HandleFunc("/apis/"+customAPI+in+"{resource}/{name}/{metric}", s.custom)
	mux.HandleFunc("/apis/"+customAPI+in+"metrics/{metric}", func(w http.ResponseWriter, req *http.Request) {
		req.SetPathValue("resource", "namespaces")
		req.SetPathValue("name", req.PathValue("namespace"))
		s.custom(w, req)
	})
	return mux
}

// find returns the series that a request's namespace and selectors allow, and that are wanted.
func (s *Server) find(req *http.Request, wanted func(Series) bool) []Series {
	stored, _ := s.byNamespace.Load(req.PathValue("namespace"))
	all, _ := stored.([]Series)
	objects, objectsErr := labels.Parse(req.URL.Query().Get("labelSelector"))
	own, ownErr := labels.Parse(req.URL.Query().Get("metricLabelSelector"))
	return slices.DeleteFunc(slices.Clone(all), func(series Series) bool {
		return objectsErr != nil || ownErr != nil || !objects.Matches(series.Labels) || !own.Matches(series.Labels) || !wanted(series)
	})
}

func (s *Server) podUsage(w http.ResponseWriter, req *http.Request) {
	list := metricsv1beta1.PodMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: resourceAPI, Kind: "PodMetricsList"}}
	for _, series := range s.find(req, func(series Series) bool { return series.Container != "" }) {
		pod := entry(&list.Items, func(pod metricsv1beta1.PodMetrics) bool { return pod.Name == series.Name })
		pod.Name, pod.Timestamp, pod.Window.Duration = series.Name, metav1.Now(), time.Minute
		container := entry(&pod.Containers, func(c metricsv1beta1.ContainerMetrics) bool { return c.Name == series.Container })
		if container.Usage == nil {
			container.Name, container.Usage = series.Container, corev1.ResourceList{}
		}
		container.Usage[corev1.ResourceName(series.Metric)] = resource.MustParse(series.Value)
	}
	if !strings.HasPrefix(req.Header.Get("Accept"), runtime.ContentTypeProtobuf) {
		reply(w, http.StatusOK, list)
		return
	}
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf) // as metrics-server does
	_ = protobuf.NewSerializer(nil, nil).Encode(&list, w)
}

// entry finds an item, or adds one.
func entry[T any](items *[]T, is func(T) bool) *T {
	i := slices.IndexFunc(*items, is)
	if i < 0 {
		i, *items = len(*items), append(*items, *new(T))
	}
	return &(*items)[i]
}

func (s *Server) custom(w http.ResponseWriter, req *http.Request) {
	list := customv1beta2.MetricValueList{TypeMeta: metav1.TypeMeta{APIVersion: customAPI, Kind: "MetricValueList"}}
	for _, series := range s.find(req, func(series Series) bool {
		return series.Metric == req.PathValue("metric") && series.Resource == req.PathValue("resource") &&
			slices.Contains([]string{customv1beta2.AllObjects, series.Name}, req.PathValue("name"))
	}) {
		list.Items = append(list.Items, customv1beta2.MetricValue{
			DescribedObject: corev1.ObjectReference{Name: series.Name}, Timestamp: metav1.Now(), Value: resource.MustParse(series.Value),
		})
	}
	if len(list.Items) == 0 {
		reply(w, http.StatusNotFound, metav1.Status{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure,
			Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound, Message: "the adapter has no " + req.PathValue("metric"),
		})
		return
	}
	reply(w, http.StatusOK, list)
}

func (s *Server) external(w http.ResponseWriter, req *http.Request) {
	if req.PathValue("metric") == Hangs {
		s.hanging.Add(1)
		defer s.hanging.Add(-1)
		<-req.Context().Done()
		return
	}
	list := externalv1beta1.ExternalMetricValueList{TypeMeta: metav1.TypeMeta{APIVersion: externalAPI, Kind: "ExternalMetricValueList"}}
	for _, series := range s.find(req, func(series Series) bool { return series.Metric == req.PathValue("metric") && series.Resource == "" }) {
		list.Items = append(list.Items, externalv1beta1.ExternalMetricValue{
			MetricName: series.Metric, Timestamp: metav1.Now(), Value: resource.MustParse(series.Value),
		})
	}
	reply(w, http.StatusOK, list)
}

func reply[T any](w http.ResponseWriter, code int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}
