package storage

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/reeve-k8s/reeve/test/internal/fakestorage"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const deleting = "{.metadata.deletionTimestamp}"

// attachByHand does what a backup tool may do: it attaches a disk for no pod, under the name that the kubelet would use.
func (w world) attachByHand() (attachment string) {
	w.T.Helper()
	w.create("PersistentVolume/$NS-data", objects.Volume("$NS", "1Gi", csi("data")))
	w.create(claimData, objects.Claim("$NS", "1Gi", "volumeName: $NS-data"))
	attachment = w.attachment("data", "a")
	w.create(
		attachment,
		"spec: {attacher: "+fakestorage.Driver+", nodeName: $NS-a, source: {persistentVolumeName: $NS-data}}",
	)
	w.await(attachment, "{.status.attached}", "true")
	return attachment
}

// attachInlineByHand is attachByHand for a disk that has no PersistentVolume. No manager may take it for its own.
func (w world) attachInlineByHand() (attachment string) {
	w.T.Helper()
	const driver = "ebs.csi.aws.com"
	attachment = fmt.Sprintf("VolumeAttachment/csi-%x", sha256.Sum256([]byte(w.expand("vol-$NS"+driver+"$NS-a"))))
	w.create(attachment, "spec: {attacher: "+driver+", nodeName: $NS-a, source: {inlineVolumeSpec: "+
		"{accessModes: [ReadWriteOnce], csi: {driver: "+driver+", volumeHandle: vol-$NS}}}}")
	w.patch(attachment, "status: {attached: true}", "status")
	return attachment
}

// spareAToolsAttachment holds of stock too. The attachment is the manager's only once a pod has used it.
func spareAToolsAttachment(w world) {
	attachment := w.attachByHand()
	// Once the controller has attached a later volume, it has seen this one.
	w.addPair("later", csi("later"))
	w.runPod("later", "b", "later")
	w.want(attachment, deleting, "")
	w.runPod("app", "a", "data")
	w.remove("Pod/app")
	w.await(attachment, "", harness.Absent)
}

func waitForAToolsAttachment(w world) {
	attachment := w.attachByHand()
	w.addPair("later", csi("later"))
	w.runPod("later", "b", "later")
	w.addPod("app", "b", "data")
	w.AwaitEvent("Pod/app", warning, failedAttach, "held by "+strings.Replace(attachment, "/", " ", 1))
	w.patch(attachment, byHandNow)
	w.remove(attachment)
	w.await("Pod/app", phase, "Running")
}

// registerAgain has a Node lose its list while its pod has an iSCSI disk mounted, which no attachment shows.
func registerAgain(w world) {
	const disk = "kubernetes.io/iscsi/iscsi.invalid:iqn.2020-01.test:$NS:0"
	w.addPair("data", objects.ISCSI("$NS"))
	w.runPod("first", "a", "data")
	w.addPod("second", "b", "data")
	w.AwaitEvent("Pod/second", warning, failedAttach, "pod(s) first")
	w.remove("Node/$NS-a")
	w.create("Node/$NS-a", "{}")
	w.quiet(w.T)
	w.want("Node/$NS-b", listed, "")
	w.patch("Node/$NS-a", "metadata: {annotations: {"+fakestorage.ManagedAnnotation+": 'true'}}")
	w.await("Node/$NS-a", listed, disk)
	w.forceOut("second")
}

// waitBesideADisk has a pod whose claim leads to no volume, and yet cannot stand for one that the Node has.
func waitBesideADisk(w world) {
	w.create(claimData, objects.Claim("$NS", "1Gi", ""))
	w.addPod("waiting", "a", "data")
	w.create("Pod/inline", podOn("a", "volumes: [{name: disk, "+objects.ISCSI("$NS")+"}]"))
	w.await("Node/$NS-a", listed, "kubernetes.io/iscsi/iscsi.invalid:iqn.2020-01.test:$NS:0")
	w.forceOut("inline")
	w.await("Node/$NS-a", listed, "")
}
