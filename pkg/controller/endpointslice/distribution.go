package endpointslice

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/reeve-k8s/reeve/pkg/internal/backends"
)

var distributions = registerDistributionGauge()

// distributionGauge counts the Services whose hints follow spec.trafficDistribution, by its value.
type distributionGauge struct {
	gauge *metrics.GaugeVec

	mu     sync.Mutex
	values map[cache.ObjectName]string
}

func registerDistributionGauge() *distributionGauge {
	gauge := metrics.NewGaugeVec(&metrics.GaugeOpts{
		Subsystem: subsystem, Name: "services_count_by_traffic_distribution",
		Help: "Services whose hints follow spec.trafficDistribution.",
	}, []string{"traffic_distribution"})
	legacyregistry.MustRegister(gauge)
	return &distributionGauge{gauge: gauge, values: map[cache.ObjectName]string{}}
}

// set takes nil for a Service that is gone.
func (g *distributionGauge) set(key cache.ObjectName, service *corev1.Service) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if old, counted := g.values[key]; counted {
		g.gauge.WithLabelValues(old).Dec()
		delete(g.values, key)
	}
	if service != nil && service.Spec.TrafficDistribution != nil &&
		backends.SelectsPods(service) && !backends.SharedByCapacity(service) {
		g.values[key] = *service.Spec.TrafficDistribution
		g.gauge.WithLabelValues(g.values[key]).Inc()
	}
}

// reset is for when the workers have stopped.
func (g *distributionGauge) reset() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.values)
	g.gauge.Reset()
}
