package inplace

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func page(t *testing.T, manager *cluster.Reeve, path string) string {
	t.Helper()
	code, body, err := manager.Get(t.Context(), path)
	if harness.Must(t, err); code != http.StatusOK {
		t.Fatalf("%s answers %d: %s", path, code, body)
	}
	return body
}

// configOf returns the values in /configz, by their path.
func configOf(t *testing.T, manager *cluster.Reeve) map[string]string {
	t.Helper()
	values := map[string]string{}
	var flatten func(path string, raw json.RawMessage)
	flatten = func(path string, raw json.RawMessage) {
		var fields map[string]json.RawMessage
		if json.Unmarshal(raw, &fields) != nil {
			values[path] = string(raw)
		}
		for name, field := range fields {
			flatten(path+"/"+strings.ToLower(name), field) // 1.34 capitalizes more names
		}
	}
	flatten("", json.RawMessage(page(t, manager, "/configz")))
	return values
}

// wantStocksConfig compares two managers that have the same command line.
func wantStocksConfig(t *testing.T, reeve, stock *cluster.Reeve) {
	t.Helper()
	// Each has a kubeconfig of its own, stock spells the aliases of controllers out, and the other defaults differ.
	differs := []string{
		"kubeconfig",
		"controllers",
		"qps",
		"burst",
		"concurrentendpointsyncs",
		"concurrentserviceendpointsyncs",
		"concurrentdisruptionsyncs",
	}
	theirs, same := configOf(t, stock), 0
	for path, ours := range configOf(t, reeve) {
		switch value, has := theirs[path]; {
		case value == ours:
			same++
		case has && !slices.Contains(differs, path[strings.LastIndex(path, "/")+1:]):
			t.Errorf("/configz has %s for %s, and stock's has %s", ours, path, value)
		case !has:
			t.Logf("This release of stock has no %s", path)
		}
	}
	if same < 70 {
		t.Errorf("Only %d fields of /configz are the same as stock's", same)
	}
}

// promisedMetrics returns the names of the stable and beta metrics on a page of metrics.
func promisedMetrics(metrics string) (names []string) {
	for _, match := range regexp.MustCompile(`(?m)^# HELP (\S+) \[(?:STABLE|BETA)\]`).FindAllStringSubmatch(metrics, -1) {
		names = append(names, match[1])
	}
	return names
}

func wantStocksPages(t *testing.T, reeve *cluster.Reeve, stocksMetrics string) {
	t.Helper()
	// The first are those that kube-prometheus' dashboard reads.
	names := append(
		strings.Fields(`workqueue_adds_total workqueue_depth workqueue_queue_duration_seconds rest_client_requests_total
		rest_client_request_duration_seconds process_resident_memory_bytes process_cpu_seconds_total go_goroutines
		leader_election_master_status`),
		promisedMetrics(stocksMetrics)...)
	metrics := page(t, reeve, "/metrics")
	for _, name := range names {
		// Reeve has no gates of its own to report, and its version is not one of Kubernetes. Stock only links CEL's.
		if !slices.Contains(
			[]string{"kubernetes_feature_enabled", "kubernetes_build_info", "version_info", disabledMetric},
			name,
		) &&
			!strings.HasPrefix(name, "apiserver_cel_") &&
			!strings.Contains(metrics, "# HELP "+name+" ") {
			t.Errorf("/metrics lacks %s", name)
		}
	}
	if strings.Contains(metrics, disabledMetric) {
		t.Errorf("/metrics has %s, which is disabled", disabledMetric)
	}
	for _, test := range [][2]string{
		{"/healthz", "ok"},
		{"/healthz?verbose", "[+]leaderElection ok"},
		{"/healthz?verbose", "[+]job-controller ok"},
		{"/metrics", `endpoint_slice_controller_services_count_by_traffic_distribution{traffic_distribution="PreferClose"} 1`},
		{"/metrics", fmt.Sprintf(`running_managed_controllers{manager=%q,name=%q} 1`, "kube-controller-manager", "job-controller")},
		{"/metrics", `leader_election_master_status{name="kube-controller-manager"} 1`},
		{"/metrics/slis", `kubernetes_healthcheck{name="ping",type="healthz"} 1`},
		{"/flagz", "cluster-name"},
		{"/statusz", "/configz"},
	} {
		if body := page(t, reeve, test[0]); !strings.Contains(body, test[1]) {
			t.Errorf("%s lacks %q", test[0], test[1])
		}
	}
}
