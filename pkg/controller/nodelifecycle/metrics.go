package nodelifecycle

import (
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

// The names and labels are stock's.
var (
	zoneSize    = zoneGauge("zone_size", "Nodes in the zone, other than excluded ones.")
	zoneUnready = zoneGauge("unhealthy_nodes_in_zone", "The zone's Nodes that are not ready.")
	zoneHealth  = zoneGauge("zone_health", "The percentage of the zone's Nodes that is ready.")
	evictions   = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "node_collector_evictions_total", Help: "Unready Nodes that were given a NoExecute taint.",
	}, []string{"zone"})
)

func init() {
	legacyregistry.MustRegister(zoneSize, zoneUnready, zoneHealth, evictions)
}

func zoneGauge(name, help string) *metrics.GaugeVec {
	return metrics.NewGaugeVec(&metrics.GaugeOpts{Name: "node_collector_" + name, Help: help}, []string{"zone"})
}

// zoneGauges remembers which zones have series, so that those of a zone can go with it.
type zoneGauges struct {
	shown zones
}

func (g *zoneGauges) publish(all zones) {
	for name := range g.shown {
		if all[name] == nil {
			for _, gauge := range []*metrics.GaugeVec{zoneSize, zoneUnready, zoneHealth} {
				gauge.DeleteLabelValues(name)
			}
		}
	}
	for name, z := range all {
		zoneSize.WithLabelValues(name).Set(float64(z.size))
		zoneUnready.WithLabelValues(name).Set(float64(z.unready))
		zoneHealth.WithLabelValues(name).Set(100 - 100*float64(z.unready)/float64(max(z.size, 1)))
		evictions.WithLabelValues(name).Add(0) // so that the first one shows as an increase
	}
	g.shown = all
}
