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

func TestWhyAVolumeWaits(t *testing.T) {
	s := env.NewSpace(t)
	volume, attachment := "PersistentVolume/"+s.Name, "VolumeAttachment/"+s.Name
	s.Create(volume, objects.Volume(s.Name, "1Gi", objects.NFS+", persistentVolumeReclaimPolicy: Delete"))
	s.Patch(volume, "metadata: {finalizers: null}")
	defer s.Delete(volume)
	s.Create("PersistentVolumeClaim/large", objects.Claim(s.Name, "2Gi", ""))
	s.Create("PersistentVolumeClaim/small", objects.Claim(s.Name, "1Gi", ""))
	why(s, "pvc/large", trouble, "claim NS/large is Pending", "does not exist", "volume NS does not serve, since it is too small")
	why(s, "pvc/small", trouble, "the next step is the binder's; neither Reeve nor kube-controller-manager is seen to run persistentvolume-binder-controller")

	s.Patch(volume, "spec: {claimRef: {namespace: "+s.Name+", name: small}}")
	s.Patch(volume, "status: {phase: Bound}", "status")
	why(s, "pv/"+s.Name, fine, "to delete claim NS/small destroys the data")
	s.Create(attachment, "spec: {attacher: d, nodeName: absent, source: {persistentVolumeName: "+s.Name+"}}")
	defer s.Delete(attachment)
	s.Patch(attachment, "status: {attachError: {message: no such disk}}", "status")
	why(s, "pv/"+s.Name, trouble, "being attached to node/absent", "the attacher of d says: no such disk")
	s.Patch(attachment, "status: {attached: true}", "status")
	why(s, "pv/"+s.Name, trouble, "safe only on a machine that is off")

	s.Create("Pod/done", "spec: {nodeName: absent, terminationGracePeriodSeconds: 0, containers: [{name: a, image: a}], "+objects.Mounting("small")+"}")
	s.Delete("PersistentVolumeClaim/small")
	why(s, "pvc/small", trouble, "even if they have finished: NS/done")
	s.Delete("Pod/done")
	why(s, "pvc/small", trouble, "no pod holds it")
}
