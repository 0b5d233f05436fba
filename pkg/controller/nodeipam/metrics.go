package nodeipam

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

// usageDelay folds all the Nodes that come and go within it into one count.
const usageDelay = time.Second

var usageKey = cache.ObjectName{Name: "all"}

// The names and labels are stock's, down to the spelling of "cirdset".
var (
	allocations = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "node_ipam_controller_cidrset_cidrs_allocations_total", Help: "Blocks given to Nodes.",
	}, []string{"clusterCIDR"})
	capacity = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Name: "node_ipam_controller_cirdset_max_cidrs", Help: "Blocks in the range.",
	}, []string{"clusterCIDR"})
	usage = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Name: "node_ipam_controller_cidrset_usage_cidrs", Help: "The share of the blocks, from 0 to 1, that Nodes hold or Services overlap.",
	}, []string{"clusterCIDR"})
)

func init() {
	legacyregistry.MustRegister(allocations, capacity, usage)
}

func (c *Controller) publishUsage(context.Context, cache.ObjectName) error {
	used := slices.Clone(c.config.Reserved)
	for _, item := range c.config.Nodes.GetStore().List() {
		used = append(used, podCIDRs(item.(*corev1.Node))...)
	}
	for _, r := range c.config.Ranges {
		capacity.WithLabelValues(r.whole.String()).Set(r.blocksIn(r.whole))
		usage.WithLabelValues(r.whole.String()).Set(r.blocksIn(used...) / r.blocksIn(r.whole))
	}
	return nil
}
