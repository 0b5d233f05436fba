package tainteviction

import (
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

// The names and buckets are stock's.
var (
	deletions = metrics.NewCounter(&metrics.CounterOpts{
		Name: "taint_eviction_controller_pod_deletions_total", Help: "Pods deleted because of a NoExecute taint.",
	})
	deletionDelay = metrics.NewHistogram(&metrics.HistogramOpts{
		Name: "taint_eviction_controller_pod_deletion_duration_seconds", Help: "Time from the end of a pod's toleration to its deletion.",
		Buckets: []float64{0.005, 0.025, 0.1, 0.5, 1, 2.5, 10, 30, 60, 120, 180, 240},
	})
)

func init() {
	legacyregistry.MustRegister(deletions, deletionDelay)
}
