package storage

import (
	"regexp"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

func TestAShadowOfVolumesAgreesWithStock(t *testing.T) {
	const binder, attachDetach = "persistentvolume-binder-controller", "persistentvolume-attach-detach-controller"
	shadowed := []string{
		binder,
		attachDetach,
		"persistentvolume-expander-controller",
		"ephemeral-volume-controller",
		"selinux-warning-controller",
		"persistentvolume-protection-controller",
		"persistentvolumeclaim-protection-controller",
		"volumeattributesclass-protection-controller",
		"resourceclaim-controller",
	}
	e := ownCluster(t)
	newest := harness.Try(e.ServePoolStatus(t.Context())).Must(t)
	var stockFlags []string
	if newest {
		more := []string{taintEviction, "resourcepoolstatusrequest-controller"}
		shadowed, stockFlags = append(
			shadowed,
			more...), []string{
			cluster.PoolStatusGate,
			"--controllers=" + strings.Join(more, ","),
		}
	}
	r := newRigOn(t, e)
	stock := r.startStock(t, stockFlags...)
	shadow := e.StartShadow(t, e.Cluster, shadowed)

	for _, p := range r.newPlayers(t, false) {
		p.afterWrite = func() { p.settle() }
		p.begin()
		for range 14 {
			p.step()
		}
	}
	// These stay half done, or wait for ever, until the shadow has concluded.
	r.newWorld(t, "a", "b").stall()
	w := r.newWorld(t, "a")
	w.create(
		"Pod/scratch",
		podOn("a", "volumes: [{name: tmp, ephemeral: {volumeClaimTemplate: {"+objects.Claim("$NS-dynamic", "1Gi", "")+"}}}]"),
	)
	w.await("PersistentVolumeClaim/scratch-tmp", phase, "Bound")
	for _, class := range []string{"used", "unused"} {
		w.create("VolumeAttributesClass/$NS-"+class, "{driverName: d, parameters: {iops: '1'}}")
	}
	w.create("PersistentVolumeClaim/fast", objects.Claim("$NS", "1Gi", "volumeAttributesClassName: $NS-used"))
	w.create("ResourceClaimTemplate/gpu", "spec: {"+objects.DeviceRequest+"}")
	w.create("Pod/gpu", podOn("a", "resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]"))
	w.await("Pod/gpu", "{.status.resourceClaimStatuses[*].name}", "gpu")
	growFlex(w)
	w.remove("VolumeAttributesClass/$NS-used")
	w.remove("VolumeAttributesClass/$NS-unused")
	w.await("VolumeAttributesClass/$NS-unused", "", harness.Absent)
	if newest {
		w.addPodWithDevice("intolerant", "bad", "")
		w.addPodWithDevice("patient", "bad", tolerating(7200))
		w.taint(0)
		w.await("Pod/intolerant", fate, evicted)
		w.await(rule, ruleProgress, "PodsPendingEviction")
		w.create("ResourcePoolStatusRequest/$NS", "spec: {driver: gpu.test}")
		w.await("ResourcePoolStatusRequest/$NS", "{.status.poolCount}", "0")
	}
	r.quiet(t)

	// Without stock, the shadow must notice what is left undone.
	stock.Kill()
	late := r.newWorld(t, "a")
	late.create("PersistentVolume/$NS", objects.Volume("$NS", "1Gi", objects.NFS))
	late.create("Pod/app", podOn("a", "volumes: [{name: disk, "+objects.ISCSI("$NS")+"}]"))
	shadow.AwaitText(t, "DISAGREES "+binder+" would update persistentvolumes/status "+late.Name)
	shadow.AwaitText(t, "DISAGREES "+attachDetach+" would patch nodes/status "+late.Name)
	shadow.WantAgreement(t, regexp.MustCompile(late.Name))
}
