package chaos

import "github.com/reeve-k8s/reeve/test/internal/objects"

// createStorage gives each controller of volumes and devices one thing to write. test/integration/storage keeps them busy.
func (w *world) createStorage() {
	w.Create("PersistentVolume/deleted", objects.Volume("none", "1Gi", objects.NFS))
	w.Create("PersistentVolumeClaim/deleted", objects.Claim("nothing", "1Gi", ""))
	w.Create("VolumeAttributesClass/deleted", "{driverName: none, parameters: {iops: '1'}}")
	for _, kind := range []string{"PersistentVolume", "PersistentVolumeClaim", "VolumeAttributesClass"} {
		w.Delete(kind + "/deleted")
	}
	w.Create("PersistentVolumeClaim/growing", objects.Claim("", "2Gi", "volumeName: growing"))
	w.Create("PersistentVolume/growing", objects.Volume("", "1Gi",
		"claimRef: {namespace: "+w.Name+", name: growing}, awsElasticBlockStore: {volumeID: vol-1}"))

	w.Create("ResourceClaimTemplate/gpu", "spec: {"+objects.DeviceRequest+"}")
	w.Patch("Node/"+steady, "metadata: {annotations: {volumes.kubernetes.io/controller-managed-attach-detach: 'true'}}")
	w.Create("Pod/storage", "spec: {nodeName: "+steady+", containers: [{name: app, image: v0}], "+
		"resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}], volumes: [{name: disk, "+objects.ISCSI("disk")+"}, "+
		"{name: tmp, ephemeral: {volumeClaimTemplate: {"+objects.Claim("nothing", "1Gi", "")+"}}}]}")
}
