package volumes

import (
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

// DurationBuckets are stock's for operations on volumes, in seconds.
var DurationBuckets = []float64{.1, .25, .5, 1, 2.5, 5, 10, 15, 25, 50, 120, 300, 600}

// The names and labels are stock's.
var (
	// OperationDuration is shared by the binder and the attach-detach controller.
	OperationDuration = metrics.NewHistogramVec(&metrics.HistogramOpts{
		Name: "volume_operation_total_seconds", Help: "Time to provision, delete or attach a volume, from end to end.",
		Buckets: DurationBuckets,
	}, []string{"plugin_name", "operation_name"})
	// Refusals counts what stock would do, and Reeve does not.
	Refusals = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "reeve_volume_refusals_total",
		Help: "Syncs that have refused to attach a Flex volume, or to provision or delete a host path.",
	}, []string{"operation"})
)

func init() {
	legacyregistry.MustRegister(OperationDuration, Refusals)
}
