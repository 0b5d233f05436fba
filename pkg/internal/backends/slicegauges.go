package backends

import (
	"sync"

	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

// SliceCounts are one Service's part of the gauges.
type SliceCounts struct {
	Endpoints, Slices, DesiredSlices int
}

// SliceGauges keeps stock's totals over the EndpointSlices of one controller.
type SliceGauges struct {
	endpoints, slices, desiredSlices *metrics.Gauge

	mu     sync.Mutex
	counts map[cache.ObjectName]SliceCounts
}

// RegisterSliceGauges adds them to the process' registry.
func RegisterSliceGauges(subsystem string) *SliceGauges {
	register := func(name, help string) *metrics.Gauge {
		gauge := metrics.NewGauge(&metrics.GaugeOpts{Subsystem: subsystem, Name: name, Help: help})
		legacyregistry.MustRegister(gauge)
		return gauge
	}
	return &SliceGauges{
		endpoints:     register("endpoints_desired", "Endpoints that the controller's slices should hold."),
		slices:        register("num_endpoint_slices", "The controller's slices."),
		desiredSlices: register("desired_endpoint_slices", "The fewest slices that would hold those endpoints."),
		counts:        map[cache.ObjectName]SliceCounts{},
	}
}

// Set replaces a Service's counts.
func (g *SliceGauges) Set(service cache.ObjectName, counts SliceCounts) {
	g.mu.Lock()
	defer g.mu.Unlock()
	old := g.counts[service]
	g.endpoints.Add(float64(counts.Endpoints - old.Endpoints))
	g.slices.Add(float64(counts.Slices - old.Slices))
	g.desiredSlices.Add(float64(counts.DesiredSlices - old.DesiredSlices))
	if g.counts[service] = counts; counts == (SliceCounts{}) {
		delete(g.counts, service)
	}
}

// Reset is for when the workers have stopped.
func (g *SliceGauges) Reset() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.counts)
	g.endpoints.Set(0)
	g.slices.Set(0)
	g.desiredSlices.Set(0)
}
