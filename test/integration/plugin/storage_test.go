package plugin

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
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
	// Of three inline disks, the Node lists one and a pod wants another.
	inline := map[string]string{}
	for _, disk := range []string{"vol-listed", "vol-wanted", "vol-left"} {
		inline[disk] = fmt.Sprintf("csi-%x", sha256.Sum256([]byte(disk+"ebs.csi.aws.com"+s.Name)))
		s.Create("VolumeAttachment/"+inline[disk], "spec: {attacher: ebs.csi.aws.com, nodeName: "+s.Name+
			", source: {inlineVolumeSpec: {accessModes: [ReadWriteOnce], csi: {driver: ebs.csi.aws.com, volumeHandle: "+disk+"}}}}")
		defer s.Delete("VolumeAttachment/" + inline[disk])
	}
	s.Patch(
		"Node/"+s.Name,
		"status: {volumesAttached: [{name: 'kubernetes.io/csi/ebs.csi.aws.com^vol-listed', devicePath: ''}]}",
		"status",
	)
	s.Create(
		"Pod/app",
		"spec: {nodeName: "+s.Name+", terminationGracePeriodSeconds: 0, containers: [{name: a, image: a}], "+
			"volumes: [{name: disk, awsElasticBlockStore: {volumeID: vol-wanted}}]}",
	)
	defer s.Delete("Pod/app")
	setStock(t, "cp-1", "--enable-hostpath-provisioner")
	await(
		t,
		"doctor --controllers=persistentvolume-binder,attachdetach",
		trouble,
		"!check-failed",
		"error [flex-refused] Reeve runs no Flex driver, so it would neither attach nor detach example.com/disk/a on "+s.Name,
		"!kubernetes.io/csi",
		"error [host-path-refused] kube-controller-manager has --enable-hostpath-provisioner",
		"error [host-path-refused] StorageClass "+s.Name,
		"Delete would fail for "+s.Name,
		"warning [attachment-stray] the PersistentVolume of "+s.Name,
		"warning [attachment-stray] no pod uses the inline volume of "+inline["vol-left"]+".",
	)
	await(t, "doctor --controllers=pv-protection", trouble, "!-refused]", "!attachment-stray")

	// After a swap, every controller is Reeve's, whichever are named.
	swapped := cluster.StockMirrorPod("cp-2")
	swapped.Spec.Containers[0].Image = "reeve-kube-controller-manager"
	harness.Try(env.Client.CoreV1().Pods(swapped.Namespace).Create(t.Context(), swapped, metav1.CreateOptions{})).Must(t)
	defer env.RemoveMirrorPod(t, "cp-2")
	await(t, "doctor --controllers=pv-protection", trouble, "[flex-refused]", "[host-path-refused]", "[attachment-stray]")
}

func TestDoctorReadsStocksFeatureGates(t *testing.T) {
	const gates = "--feature-gates=WorkloadWithJob=true,CoordinatedLeaderElection=true,DRAWorkloadResourceClaims=false,DRADeviceTaints=true"
	// From 1.36 on, the controller needs no gate.
	stays, letGo := "note [gate-needed]", "error [gate-needed] kube-controller-manager has the feature gate DRADeviceTaints on"
	if harness.Try(env.AtLeast(36)).Must(t) {
		stays, letGo = "!gate-needed", "!gate-needed"
	}
	setStock(t, "cp-1", gates)
	await(t, "doctor --controllers=job,device-taint-eviction-controller", trouble, stays, "!DRAWorkloadResourceClaims",
		"error [gate-refused] kube-controller-manager has the feature gate WorkloadWithJob on",
		"note [gate-refused] kube-controller-manager has the feature gate CoordinatedLeaderElection on")
	setStock(t, "cp-1", gates, "--controllers=*,-device-taint-eviction-controller")
	await(t, "doctor --controllers=pv-protection", trouble, letGo, "!error [gate-refused]")
}

// These need gates that no release has on by default, and so a cluster of their own.
func TestGatedDevicesAreRefused(t *testing.T) {
	const controllers = "--controllers=resourceclaim-controller,device-taint-eviction-controller"
	gated := &harness.Env{Cluster: harness.StartCluster(t), Program: env.Program}
	version := harness.Try(gated.ServeGatedDevices(t.Context())).Must(t)
	harness.Must(t, gated.InstallRoles(t.Context(), cluster.BuiltinServiceAccounts))
	doctor := "doctor --kubeconfig=" + gated.Kubeconfig + " "
	await(t, doctor+controllers, trouble, "error [device-refused] DeviceTaintRules are served as "+version, "!PodGroups")
	await(t, doctor+"--controllers=pv-protection", trouble, "!device-refused")

	d := gated.Start(
		t,
		controllers,
		"--leader-elect=false",
		"--use-service-account-credentials",
		"--feature-gates=DRADeviceTaints=true",
	)
	d.AwaitAll(t, "running", "")
	if !strings.Contains(d.Log(), "DeviceTaintRules evict no pod") {
		t.Error("The daemon does not say that it ignores the rules")
	}
	if !harness.Try(gated.AtLeast(37)).Must(t) {
		return // it has no PodGroups
	}

	const (
		shared, own = "{name: shared, resourceClaimTemplateName: gpu}", "{name: own, resourceClaimTemplateName: gpu}"
		failed      = "FailedResourceClaimCreation"
	)
	s := gated.NewSpace(t)
	s.Create("ResourceClaimTemplate/gpu", "spec: {"+objects.DeviceRequest+"}")
	s.Create(
		"Pod/app",
		"spec: {containers: [{name: a, image: a}], schedulingGroup: {podGroupName: job}, resourceClaims: ["+shared+", "+own+"]}",
	)
	s.AwaitEvent("Pod/app", "Warning", failed, `PodGroup "job" does not exist`)
	s.Create("PodGroup/job", "spec: {schedulingPolicy: {basic: {}}, resourceClaims: ["+shared+"]}")
	s.AwaitEvent("Pod/app", "Warning", failed, "Reeve makes no claims for PodGroups")
	s.Await("Pod/app", "{.status.resourceClaimStatuses[*].name}", "own")
	if made := harness.Try(s.ReadAll(t.Context(), "ResourceClaim", "{.metadata.generateName}")).Must(t); len(made) != 1 {
		t.Errorf("The claims are %q", made)
	}
	await(
		t,
		doctor+controllers,
		trouble,
		"error [device-refused] Reeve neither makes nor releases the ResourceClaims of PodGroups, which "+s.Name+"/job has",
	)
}

func TestWhyAVolumeWaits(t *testing.T) {
	s := env.NewSpace(t)
	volume, attachment := "PersistentVolume/"+s.Name, "VolumeAttachment/"+s.Name
	s.Create(volume, objects.Volume(s.Name, "1Gi", objects.NFS+", persistentVolumeReclaimPolicy: Delete"))
	s.Patch(volume, "metadata: {finalizers: null}")
	defer s.Delete(volume)
	s.Create("PersistentVolumeClaim/large", objects.Claim(s.Name, "2Gi", ""))
	s.Create("PersistentVolumeClaim/small", objects.Claim(s.Name, "1Gi", ""))
	why(
		s,
		"pvc/large",
		trouble,
		"claim NS/large is Pending",
		"does not exist",
		"volume NS does not serve, since it is too small",
	)
	why(
		s,
		"pvc/small",
		trouble,
		"the next step is the binder's; neither Reeve nor kube-controller-manager is seen to run persistentvolume-binder-controller",
	)

	s.Patch(volume, "spec: {claimRef: {namespace: "+s.Name+", name: small}}")
	s.Patch(volume, "status: {phase: Bound}", "status")
	why(s, "pv/"+s.Name, fine, "to delete claim NS/small destroys the data")
	s.Create(attachment, "spec: {attacher: d, nodeName: absent, source: {persistentVolumeName: "+s.Name+"}}")
	defer s.Delete(attachment)
	s.Patch(attachment, "status: {attachError: {message: no such disk}}", "status")
	why(s, "pv/"+s.Name, trouble, "being attached to node/absent", "the attacher of d says: no such disk")
	s.Patch(attachment, "status: {attached: true}", "status")
	why(s, "pv/"+s.Name, trouble, "safe only on a machine that is off")

	s.Create(
		"Pod/done",
		"spec: {nodeName: absent, terminationGracePeriodSeconds: 0, containers: [{name: a, image: a}], "+objects.Mounting(
			"small",
		)+"}",
	)
	s.Delete("PersistentVolumeClaim/small")
	why(s, "pvc/small", trouble, "even if they have finished: NS/done")
	s.Delete("Pod/done")
	why(s, "pvc/small", trouble, "no pod holds it")
}
