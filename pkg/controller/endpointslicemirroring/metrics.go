package endpointslicemirroring

import (
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/reeve-k8s/reeve/pkg/internal/backends"
)

const subsystem = "endpoint_slice_mirroring_controller"

var (
	endpointsAdded   = newHistogram("endpoints_added_per_sync", "Endpoints that a sync adds to mirrored slices.", 2)
	endpointsUpdated = newHistogram("endpoints_updated_per_sync", "Endpoints that a sync changes in mirrored slices.", 2)
	endpointsRemoved = newHistogram("endpoints_removed_per_sync", "Endpoints that a sync takes from mirrored slices.", 2)
	addressesSkipped = newHistogram("addresses_skipped_per_sync", "Addresses that are invalid or over the limit.", 2)
	syncDuration     = newHistogram("endpoints_sync_duration", "How long a sync takes, in seconds.", 0.001)

	gauges = backends.RegisterSliceGauges(subsystem)

	changes = metrics.NewCounterVec(&metrics.CounterOpts{
		Subsystem: subsystem, Name: "changes", Help: "Writes of mirrored slices.", StabilityLevel: metrics.ALPHA,
	}, []string{"operation"})
)

func init() {
	legacyregistry.MustRegister(
		endpointsAdded,
		endpointsUpdated,
		endpointsRemoved,
		addressesSkipped,
		syncDuration,
		changes,
	)
}

func newHistogram(name, help string, firstBucket float64) *metrics.Histogram {
	return metrics.NewHistogram(&metrics.HistogramOpts{
		Subsystem: subsystem, Name: name, Help: help, StabilityLevel: metrics.ALPHA,
		Buckets: metrics.ExponentialBuckets(firstBucket, 2, 15),
	})
}
