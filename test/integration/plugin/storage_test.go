package plugin

import (
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/objects"
)

func TestDoctorStopsATakeoverOfWhatReeveRefuses(t *testing.T) {
	s := env.NewSpace(t)
	for object, fields := range map[string]string{
		"Node":             "status: {volumesInUse: [example.com/disk/a, 'kubernetes.io/csi/d^h']}",
		"StorageClass":     "{provisioner: kubernetes.io/host-path}",
		"PersistentVolume": objects.Volume("", "1Gi", "hostPath: {path: /tmp/nowhere}, persistentVolumeReclaimPolicy: Delete"),
		"VolumeAttachment": "spec: {attacher: d, nodeName: a, source: {persistentVolumeName: gone}}",
	} {
		s.Create(object+"/"+s.Name, fields)
		defer s.Delete(object + "/" + s.Name)
	}
	s.Patch("PersistentVolume/"+s.Name, "metadata: {finalizers: null}")
	setStock(t, "cp-1", "--enable-hostpath-provisioner")
	await(t, "doctor --controllers=persistentvolume-binder,attachdetach", trouble, "!check-failed",
		"error [flex-refused] Reeve runs no Flex driver, so it would neither attach nor detach example.com/disk/a on "+s.Name, "!kubernetes.io/csi",
		"error [host-path-refused] kube-controller-manager has --enable-hostpath-provisioner",
		"error [host-path-refused] StorageClass "+s.Name, "Delete would fail for "+s.Name,
		"warning [attachment-stray] the PersistentVolume of "+s.Name)
	await(t, "doctor --controllers=pv-protection", trouble, "!-refused]", "!attachment-stray")
}
