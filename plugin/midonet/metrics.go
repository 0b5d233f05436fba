package midonet

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

// The names and labels are those of midonet-kube-controllers, on which dashboards rely.
const metricPrefix = "midonet_kube_controllers_midonet_client_"

var (
	requestDuration = metrics.NewHistogramVec(&metrics.HistogramOpts{
		Name:    metricPrefix + "request_duration_seconds",
		Help:    "Time taken by requests that MidoNet answered.",
		Buckets: metrics.DefBuckets,
	}, []string{"method", "resource", "code"})

	requests = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: metricPrefix + "requests_total",
		Help: "Requests that MidoNet answered.",
	}, []string{"method", "resource", "code"})

	failures = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: metricPrefix + "errors_total",
		Help: "Requests to MidoNet that got no whole reply.",
	}, []string{"method", "resource"})
)

func init() {
	legacyregistry.MustRegister(requestDuration, requests, failures)
}

func countReply(r request, code int, took time.Duration) {
	labels := []string{strings.ToLower(r.method), r.mediaType, strconv.Itoa(code)}
	requests.WithLabelValues(labels...).Inc()
	requestDuration.WithLabelValues(labels...).Observe(took.Seconds())
}

func countFailure(req *http.Request) {
	failures.WithLabelValues(strings.ToLower(req.Method), req.Header.Get("Content-Type")).Inc()
}
