package attachdetach

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/reeve-k8s/reeve/pkg/internal/gauges"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/index"
)

// The names and labels are stock's.
var (
	volumesInUse = gauges.New("storage_count_attachable_volumes_in_use", "Volumes that a Node's pods want.",
		"node", "volume_plugin")
	totalVolumes = gauges.New("attachdetach_controller_total_volumes",
		"Volumes that are wanted on a Node, and those that a Node lists as attached.", "plugin_name", "state")
	counts = gauges.Register(volumesInUse, totalVolumes)

	forcedDetaches = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "attach_detach_controller_attachdetach_controller_forced_detaches",
		Help: "Detaches of volumes that the kubelet had not unmounted.",
	}, []string{"reason"})
	operationDuration = metrics.NewHistogramVec(&metrics.HistogramOpts{
		Name: "storage_operation_duration_seconds", Help: "Time that an attacher takes to attach or detach a volume.",
		Buckets: volumes.DurationBuckets,
	}, []string{"volume_plugin", "operation_name", "status", "migrated"})
)

func init() {
	legacyregistry.MustRegister(forcedDetaches, operationDuration)
}

func pluginOf(name volumes.Name) string {
	if driver, _, isCSI := name.CSI(); isCSI {
		return volumes.CSIPlugin + ":" + driver
	} else if plugin := name.Plugin(); plugin != "" {
		return plugin
	}
	return volumes.FlexPlugin
}

func (c *Controller) observeOperation(name volumes.Name, operation string, took time.Duration) {
	migrated := "true"
	for _, volume := range c.usage.Volumes(name) {
		if volume.Spec.CSI != nil {
			migrated = "false"
		}
	}
	operationDuration.WithLabelValues(pluginOf(name), operation, "success", migrated).Observe(took.Seconds())
	if operation == "volume_attach" {
		volumes.OperationDuration.WithLabelValues(pluginOf(name), operation).Observe(took.Seconds())
	}
}

func (c *Controller) count(counts gauges.Counts) {
	for _, node := range index.All(c.config.Nodes) {
		for _, name := range listedOn(node) {
			counts.Inc(totalVolumes, pluginOf(volumes.Name(name)), "actual_state_of_world")
		}
		wanted := sets.New[volumes.Name]()
		for _, pod := range c.podsByNode.Under(node.Name) {
			for _, use := range c.usage.Of(pod) {
				if use.Name != "" && !pod.Storage.Terminated && c.attachable(use.Name) {
					wanted.Insert(use.Name)
				}
			}
		}
		for name := range wanted {
			counts.Inc(totalVolumes, pluginOf(name), "desired_state_of_world")
			counts.Inc(volumesInUse, node.Name, pluginOf(name))
		}
	}
}
