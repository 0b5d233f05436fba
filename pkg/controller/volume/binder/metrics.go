package binder

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/pkg/internal/gauges"
	"github.com/reeve-k8s/reeve/pkg/internal/volumes"
	"github.com/reeve-k8s/reeve/staging/index"
)

// The names and labels are stock's.
var (
	claimLabels    = []string{"namespace", "storage_class", "volume_attributes_class"}
	allVolumes     = gauges.New("pv_collector_total_pv_count", "PersistentVolumes.", "plugin_name", "volume_mode")
	boundVolumes   = gauges.New("pv_collector_bound_pv_count", "PersistentVolumes that are Bound.", "storage_class")
	unboundVolumes = gauges.New("pv_collector_unbound_pv_count", "The other PersistentVolumes.", "storage_class")
	boundClaims    = gauges.New("pv_collector_bound_pvc_count", "Claims that are Bound.", claimLabels...)
	unboundClaims  = gauges.New("pv_collector_unbound_pvc_count", "The other claims.", claimLabels...)
	counts         = gauges.Register(allVolumes, boundVolumes, unboundVolumes, boundClaims, unboundClaims)

	operationErrors = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "volume_operation_errors_total", Help: "Writes that failed while a volume was being provisioned.",
	}, []string{"plugin_name", "operation_name"})
	// Stock has only this name before 1.36.
	formerOperationErrors = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "volume_operation_total_errors", Help: "The same as volume_operation_errors_total, under its name before 1.36.",
	}, []string{"plugin_name", "operation_name"})
	defaultedClaims = metrics.NewCounter(&metrics.CounterOpts{
		Name: "retroactive_storageclass_total", Help: "Attempts to give an existing claim the default class.",
	})
	defaultingErrors = metrics.NewCounter(&metrics.CounterOpts{
		Name: "retroactive_storageclass_errors_total", Help: "Those of them that failed.",
	})
)

func init() {
	legacyregistry.MustRegister(operationErrors, formerOperationErrors, defaultedClaims, defaultingErrors)
}

func (c *Controller) count(counts gauges.Counts) {
	for _, volume := range index.All(c.config.Volumes) {
		counts.Inc(allVolumes, volumes.PluginOf(volume), string(ptr.Deref(volume.Spec.VolumeMode, "")))
		gauge := unboundVolumes
		if volume.Status.Phase == corev1.VolumeBound {
			gauge = boundVolumes
		}
		counts.Inc(gauge, volume.Spec.StorageClassName)
	}
	for _, claim := range index.All(c.config.Claims) {
		gauge := unboundClaims
		if claim.Status.Phase == corev1.ClaimBound {
			gauge = boundClaims
		}
		counts.Inc(gauge, claim.Namespace, storagehelpers.GetPersistentVolumeClaimClass(claim),
			ptr.Deref(claim.Spec.VolumeAttributesClassName, ""))
	}
}

// operations times the provisioners' work, by claim or volume.
type operations struct {
	begun sync.Map
}

type operation struct {
	plugin, name string
	since        time.Time
}

func (o *operations) begin(key cache.ObjectName, plugin, name string, now time.Time) {
	o.begun.LoadOrStore(key, operation{plugin: plugin, name: name, since: now})
}

func (o *operations) fail(key cache.ObjectName) {
	if stored, found := o.begun.Load(key); found {
		op := stored.(operation)
		operationErrors.WithLabelValues(op.plugin, op.name).Inc()
		formerOperationErrors.WithLabelValues(op.plugin, op.name).Inc()
	}
}

func (o *operations) end(key cache.ObjectName, now time.Time) {
	if stored, found := o.begun.LoadAndDelete(key); found {
		op := stored.(operation)
		volumes.OperationDuration.WithLabelValues(op.plugin, op.name).Observe(now.Sub(op.since).Seconds())
	}
}

func (o *operations) forget(key cache.ObjectName) { o.begun.Delete(key) }
