// Package gauges serves gauges that are counted from the caches at each scrape, so that they cost nothing in between.
package gauges

import (
	"strings"
	"sync/atomic"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

// separator is in no label's value, since it is not valid UTF-8.
const separator = "\xff"

// New describes a gauge that has at least one label.
func New(name, help string, labels ...string) *metrics.Desc {
	return metrics.NewDesc(name, help, labels, nil, metrics.ALPHA, "")
}

// Set is one controller's gauges. They have no series while it does not run.
type Set struct {
	metrics.BaseStableCollector

	gauges []*metrics.Desc
	count  atomic.Pointer[func(Counts)]
}

// Register adds gauges to the process' registry.
func Register(gauges ...*metrics.Desc) *Set {
	s := &Set{gauges: gauges}
	legacyregistry.CustomMustRegister(s)
	return s
}

// Serve has count answer each scrape until stop is called.
func (s *Set) Serve(count func(Counts)) (stop func()) {
	s.count.Store(&count)
	return func() { s.count.CompareAndSwap(&count, nil) }
}

// Counts are the values of one scrape.
type Counts map[series]float64

type series struct {
	gauge  *metrics.Desc
	labels string
}

// Inc adds one to a series.
func (c Counts) Inc(gauge *metrics.Desc, labels ...string) {
	c[series{gauge: gauge, labels: strings.Join(labels, separator)}]++
}

// DescribeWithStability implements metrics.StableCollector.
func (s *Set) DescribeWithStability(out chan<- *metrics.Desc) {
	for _, gauge := range s.gauges {
		out <- gauge
	}
}

// CollectWithStability implements metrics.StableCollector.
func (s *Set) CollectWithStability(out chan<- metrics.Metric) {
	counts := Counts{}
	if count := s.count.Load(); count != nil {
		(*count)(counts)
	}
	for key, value := range counts {
		out <- metrics.NewLazyConstMetric(key.gauge, metrics.GaugeValue, value, strings.Split(key.labels, separator)...)
	}
}
