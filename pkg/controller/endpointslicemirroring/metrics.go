package endpointslicemirroring

import (
	"sync"

	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

const subsystem = "endpoint_slice_mirroring_controller"

var (
	endpointsAdded   = newHistogram("endpoints_added_per_sync", "Endpoints that a sync adds to mirrored slices.", 2)
	endpointsUpdated = newHistogram("endpoints_updated_per_sync", "Endpoints that a sync changes in mirrored slices.", 2)
	endpointsRemoved = newHistogram("endpoints_removed_per_sync", "Endpoints that a sync takes from mirrored slices.", 2)
	addressesSkipped = newHistogram("addresses_skipped_per_sync", "Addresses that are invalid or over the limit.", 2)
	syncDuration     = newHistogram("endpoints_sync_duration", "How long a sync takes, in seconds.", 0.001)

	desiredEndpoints = newGauge("endpoints_desired", "Endpoints that the mirrored slices should hold.")
	actualSlices     = newGauge("num_endpoint_slices", "Mirrored slices.")
	desiredSlices    = newGauge("desired_endpoint_slices", "Mirrored slices that there should be.")

	changes = metrics.NewCounterVec(&metrics.CounterOpts{
		Subsystem: subsystem, Name: "changes", Help: "Writes of mirrored slices.", StabilityLevel: metrics.ALPHA,
	}, []string{"operation"})
)

func init() {
	legacyregistry.MustRegister(endpointsAdded, endpointsUpdated, endpointsRemoved, addressesSkipped, syncDuration,
		desiredEndpoints, actualSlices, desiredSlices, changes)
}

func newHistogram(name, help string, firstBucket float64) *metrics.Histogram {
	return metrics.NewHistogram(&metrics.HistogramOpts{
		Subsystem: subsystem, Name: name, Help: help, StabilityLevel: metrics.ALPHA,
		Buckets: metrics.ExponentialBuckets(firstBucket, 2, 15),
	})
}

func newGauge(name, help string) *metrics.Gauge {
	return metrics.NewGauge(
		&metrics.GaugeOpts{Subsystem: subsystem, Name: name, Help: help, StabilityLevel: metrics.ALPHA},
	)
}

// size is one Endpoints object's part of the gauges.
type size struct {
	endpoints, actualSlices, desiredSlices int
}

// gauges keeps the totals.
type gauges struct {
	mu    sync.Mutex
	sizes map[cache.ObjectName]size
}

func (g *gauges) set(key cache.ObjectName, current size) {
	g.mu.Lock()
	defer g.mu.Unlock()
	old := g.sizes[key]
	desiredEndpoints.Add(float64(current.endpoints - old.endpoints))
	actualSlices.Add(float64(current.actualSlices - old.actualSlices))
	desiredSlices.Add(float64(current.desiredSlices - old.desiredSlices))
	if g.sizes[key] = current; current == (size{}) {
		delete(g.sizes, key)
	}
}

// reset is for when the workers have stopped.
func (*gauges) reset() {
	desiredEndpoints.Set(0)
	actualSlices.Set(0)
	desiredSlices.Set(0)
}
