package shadow

import (
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

var (
	comparisons = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "reeve_shadow_comparisons_total",
		Help: "Syncs in which a shadowed controller compared what it wants with what is there.",
	}, []string{"controller"})

	disagreements = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "reeve_shadow_disagreements_total",
		Help: "Writes that a shadowed controller still wanted after the settling time.",
	}, []string{"controller"})

	standing = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Name: "reeve_shadow_disagreements",
		Help: "Disagreements that are not resolved yet.",
	}, []string{"controller"})
)

func init() {
	legacyregistry.MustRegister(comparisons, disagreements, standing)
}

func initMetrics(controller string) {
	comparisons.WithLabelValues(controller).Add(0)
	disagreements.WithLabelValues(controller).Add(0)
	standing.WithLabelValues(controller).Set(0)
}
