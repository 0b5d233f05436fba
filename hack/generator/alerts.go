package main

import (
	"os"
	"regexp"
)

var lineStart = regexp.MustCompile(`(?m)^(.)`)

// prometheusRule wraps the alerts for the Prometheus Operator.
func prometheusRule() (string, error) {
	alerts, err := os.ReadFile("build/monitoring/alerts.yaml")
	header := objectMeta{name: "reeve", namespace: "kube-system"}.header("monitoring.coreos.com/v1", "PrometheusRule")
	return header + "spec:\n" + lineStart.ReplaceAllString(string(alerts), "  $1"), err
}
