package app

import (
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/component-base/metrics/legacyregistry"
)

// promisedMetrics are those that the source of kube-controller-manager 1.37 marks STABLE or BETA in its controllers
// and volume code, each with its labels. A running stock does not show them all: a vector is empty until it is used.
const promisedMetrics = `
cronjob_controller_job_creation_skew_duration_seconds{}
endpoint_slice_controller_desired_endpoint_slices{}
endpoint_slice_controller_endpoints_added_per_sync{}
endpoint_slice_controller_endpoints_desired{}
endpoint_slice_controller_endpoints_removed_per_sync{}
endpoint_slice_controller_num_endpoint_slices{}
endpoint_slice_controller_services_count_by_traffic_distribution{traffic_distribution}
horizontal_pod_autoscaler_controller_metric_computation_duration_seconds{action,error,metric_type}
horizontal_pod_autoscaler_controller_metric_computation_total{action,error,metric_type}
horizontal_pod_autoscaler_controller_reconciliation_duration_seconds{action,error}
horizontal_pod_autoscaler_controller_reconciliations_total{action,error}
job_controller_job_pods_finished_total{completion_mode,result}
job_controller_job_sync_duration_seconds{completion_mode,result,action}
job_controller_job_syncs_total{completion_mode,result,action}
job_controller_jobs_finished_total{completion_mode,result,reason}
job_controller_pod_failures_handled_by_failure_policy_total{action}
job_controller_terminated_pods_tracking_finalizer_total{event}
node_collector_evictions_total{zone}
storage_operation_duration_seconds{volume_plugin,operation_name,status,migrated}
volume_operation_total_seconds{plugin_name,operation_name}`

func TestStocksStableAndBetaMetricsAreRegistered(t *testing.T) {
	descriptions := make(chan *prometheus.Desc)
	go func() {
		defer close(descriptions)
		legacyregistry.Registerer().(prometheus.Collector).Describe(descriptions)
	}()
	// A description shows its fields only as text.
	fields, registered := regexp.MustCompile(`^Desc\{fqName: "(\w+)".*variableLabels: (\{.*\})\}$`), map[string]bool{}
	for description := range descriptions {
		registered[fields.ReplaceAllString(description.String(), "$1$2")] = true
	}
	for metric := range strings.FieldsSeq(promisedMetrics) {
		if !registered[metric] {
			t.Errorf("%s is missing, or has other labels", metric)
		}
	}
}
