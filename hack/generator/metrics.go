package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/component-base/metrics/legacyregistry"
)

const metricsIntroduction = `# Metrics

Reeve serves these at ` + "`/metrics`" + `: see [Monitoring](monitoring.md). A series with labels appears when it first has a value.
Kubernetes' libraries add the series that kube-controller-manager has too, among them ` +
	"`workqueue_*`, `rest_client_*`,\n`leader_election_*`, `process_*` and `go_*`.\n"

type section struct {
	title, note string
	prefixes    []string
	// stocks is set for series that Kubernetes documents, which are only named.
	stocks bool
}

// A metric goes in the first section that has a prefix of its name.
var sections = []section{
	{title: "Node repair", note: "Only the leader has the gauges.", prefixes: []string{"reeve_node_repair_"}},
	{title: "Shadow mode", prefixes: []string{"reeve_shadow_"}},
	{title: "The daemon", prefixes: []string{"reeve_"}},
	{
		title: "MidoNet",
		note: "The names and labels are those of midonet-kube-controllers. `resource` is the media type, and is empty for a\n" +
			"DELETE or a login.",
		prefixes: []string{"midonet_"},
	},
	{
		title: "Built-in controllers",
		note: "These have the names and labels of kube-controller-manager 1.37, which\n" +
			"[kubernetes.io](https://kubernetes.io/docs/reference/instrumentation/metrics/) and their `# HELP` lines describe.\n" +
			"Only the leader has the gauges of volumes and devices.",
		prefixes: []string{
			"attach_detach_controller_", "attachdetach_controller_", "clustertrustbundle_publisher_", "cronjob_controller_",
			"device_taint_eviction_controller_", "dynamic_resource_allocation_", "endpoint_slice_",
			"ephemeral_volume_controller_", "garbagecollector_controller_", "horizontal_pod_autoscaler_controller_",
			"job_controller_", "node_collector_", "node_ipam_controller_", "pod_gc_collector_", "pv_collector_",
			"resourcepoolstatusrequest_controller_", "retroactive_storageclass_", "selinux_warning_controller_",
			"statefulset_controller_", "storage_", "taint_eviction_controller_", "ttl_after_finished_controller_",
			"volume_operation_",
		},
		stocks: true,
	},
}

// format gives a metric's line on the page.
func (s section) format(m metric) string {
	if s.stocks {
		return fmt.Sprintf("- `%s` (%s)\n", m.name, m.kind())
	}
	line := fmt.Sprintf("- `%s` (%s", m.name, m.kind())
	if len(m.labels) > 0 {
		line += ", by " + strings.Join(m.labels, ", ")
	}
	return line + "): " + m.help + "\n"
}

// libraries are listed so that a metric of ours with a new prefix is an error, and not left out.
var libraries = []string{
	"aggregator_",
	"apiserver_",
	"authenticat",
	"authorization_",
	"cardinality_",
	"disabled_metrics",
	"field_validation_",
	"go_",
	"grpc_",
	"hidden_metrics",
	"informer_",
	"konnectivity_",
	"kubernetes_",
	"leader_election_",
	"process_",
	"registered_metrics",
	"rest_client_",
	"version_info",
	"workqueue_",
}

type metric struct {
	name, help string
	labels     []string
}

// kind follows Prometheus' naming rules, since a description has no type. A system test compares it with what is served.
func (m metric) kind() string {
	switch {
	case strings.HasSuffix(m.name, "_total"), strings.HasSuffix(m.name, "_forced_detaches"),
		strings.HasSuffix(m.name, "_total_errors"):
		return "counter"
	case strings.HasSuffix(m.name, "_duration_seconds"), strings.HasSuffix(m.name, "_total_seconds"),
		strings.HasSuffix(m.name, "_per_sync"), strings.HasSuffix(m.name, "_sync_duration"):
		return "histogram"
	}
	return "gauge"
}

func (m metric) hasPrefix(prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(m.name, prefix) })
}

func metricReference() (string, error) {
	metrics, err := registered()
	if err != nil {
		return "", err
	}
	rows := make([]string, len(sections))
	for _, m := range metrics {
		i := slices.IndexFunc(sections, func(s section) bool { return m.hasPrefix(s.prefixes) })
		if i >= 0 {
			rows[i] += sections[i].format(m)
		} else if !m.hasPrefix(libraries) {
			err = errors.Join(err, fmt.Errorf("%s is in no section of hack/generator/metrics.go", m.name))
		}
	}
	var page strings.Builder
	page.WriteString(metricsIntroduction)
	for i, s := range sections {
		fmt.Fprintf(&page, "\n%s\n\n%s", strings.TrimSpace("## "+s.title+"\n\n"+s.note), rows[i])
	}
	return page.String(), err
}

// A description shows its fields only as text.
var described = regexp.MustCompile(`^Desc\{fqName: "(\w+)", help: ("(?:[^"\\]|\\.)*"), .*variableLabels: \{(.*)\}\}$`)

// registered returns every metric, even those that have no series yet.
func registered() ([]metric, error) {
	registry, ok := legacyregistry.Registerer().(prometheus.Collector)
	if !ok {
		return nil, errors.New("the registry cannot describe its metrics")
	}
	descriptions := make(chan *prometheus.Desc)
	go func() {
		defer close(descriptions)
		registry.Describe(descriptions)
	}()
	var metrics []metric
	for description := range descriptions {
		fields := described.FindStringSubmatch(description.String())
		if fields == nil {
			return nil, fmt.Errorf("cannot read %s", description)
		}
		help, err := strconv.Unquote(fields[2])
		if err != nil {
			return nil, err
		}
		m := metric{name: fields[1], help: strings.TrimPrefix(help, "[ALPHA] ")}
		for label := range strings.FieldsFuncSeq(fields[3], func(r rune) bool { return r == ',' }) {
			m.labels = append(m.labels, "`"+label+"`")
		}
		metrics = append(metrics, m)
	}
	slices.SortFunc(metrics, func(a, b metric) int { return strings.Compare(a.name, b.name) })
	return metrics, nil
}
