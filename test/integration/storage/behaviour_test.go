package storage

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reeve-k8s/reeve/test/internal/fakestorage"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

const (
	normal, warning = "Normal", "Warning"
	failedAttach    = "FailedAttachVolume"
)

func (r *rig) testBehaviour(t *testing.T) {
	d := startReeve(t, "running", noElection, "--pvclaimbinder-sync-period=100ms")
	t.Run("group", func(t *testing.T) {
		for name, test := range map[string]func(world){
			"a claim waits for its volume": waitForVolume, "a default class comes later": defaultClass, "a volume is lost": loseVolume,
			"recycling": recycle, "host paths are refused": refuseHostPaths, "a migrated volume": migrate,
			"an attacher fails": failToAttach, "a fenced Node is deleted": fenceAndDelete, "a claim vanishes under its pod": loseClaim,
			"two volumes share a disk": shareDisk, "a driver needs no attaching": needNoAttaching, "Flex is refused": refuseFlex,
			"a Flex volume grows": growFlex, "SELinux labels conflict": conflictOnSELinux, "a device claim's life": useDevice,
			"a tool's attachment": spareAToolsAttachment, "a tool's attachment is in the way": waitForAToolsAttachment,
			"a Node registers again": registerAgain, "a claim that was never bound": waitBesideADisk,
			"an earlier leader's recycler": stopEarlierRecycler, "a PodGroup's claim": leaveAGroupsClaim,
			"no provisioner can delete a volume": followAdviceToDelete,
			"a provisioner cannot be named":      func(w world) { failToProvision(w, d) },
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(r.newWorld(t, "a", "b"))
			})
		}
	})
	_, metrics, err := d.Get(t.Context(), "/metrics")
	harness.Must(t, err)
	for _, series := range []string{
		"pv_collector_bound_pvc_count{", `attachdetach_controller_total_volumes{plugin_name="kubernetes.io/csi:disks.test",state="actual_state_of_world"}`,
		`forced_detaches{reason="out-of-service"} 1`, `storage_operation_duration_seconds_count{migrated="false",operation_name="volume_detach"`,
		`volume_operation_total_seconds_count{operation_name="provision"`, `selinux_volume_conflict{pod1_name="low"`,
		`reeve_volume_refusals_total{operation="attach"}`, `reeve_volume_refusals_total{operation="delete"}`, `reeve_volume_refusals_total{operation="provision"}`,
	} {
		if !strings.Contains(metrics, series) {
			t.Errorf("There is no series %s", series)
		}
	}
}

func waitForVolume(w world) {
	w.create(claimData, objects.Claim("$NS", "2Gi", ""))
	w.AwaitEvent(claimData, warning, "ProvisioningFailed", "does not exist")
	addFree(w, "small", "1Gi")
	addFree(w, "large", "3Gi")
	w.await(claimData, "{.spec.volumeName} {.status.capacity.storage}", "$NS-large 3Gi")
}

func defaultClass(w world) {
	w.create(claimData, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	w.AwaitEvent(claimData, normal, "FailedBinding", "no storage class")
	w.patch("StorageClass/$NS-dynamic", "metadata: {annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}")
	w.await(claimData, phase+" {.spec.storageClassName}", "Bound $NS-dynamic")
	w.remove("StorageClass/$NS-dynamic")
}

func loseVolume(w world) {
	w.addPair("data", objects.NFS)
	w.patch("PersistentVolume/$NS-data", "{"+byHandNow+", spec: {claimRef: {uid: null}}}")
	w.AwaitEvent(claimData, warning, "ClaimMisbound", "")
	w.want(claimData, phase+" {.status.capacity}", "Lost ")
	w.patch("PersistentVolume/$NS-data", "spec: {claimRef: null}")
	w.await(claimData, phase+" {.status.capacity.storage}", "Bound 1Gi")
}

func recycle(w world) {
	const volume, uid = "PersistentVolume/$NS-data", "{.metadata.uid}"
	system, recycler := harness.Space{Env: w.Env, T: w.T, Name: "default"}, w.expand("Pod/recycler-for-$NS-data")
	// next waits for another pod than the last, and ends it.
	next := func(last, end string) (pod string) {
		harness.Eventually(w.T, func(context.Context) error {
			if pod = system.Read(recycler, uid); pod == last || pod == harness.Absent {
				return fmt.Errorf("the recycler is %s", pod)
			}
			return nil
		})
		system.Want(recycler, "{.spec.volumes[0].nfs.server} {.spec.activeDeadlineSeconds}", "nfs.invalid 300")
		system.Patch(recycler, "status: {phase: "+end+"}", "status")
		return pod
	}
	system.Create(recycler, "spec: {containers: [{name: forged, image: forged}]}")
	system.Patch(recycler, "status: {phase: Succeeded}", "status")
	forged := system.Read(recycler, uid)

	w.addPair("data", objects.NFS+", persistentVolumeReclaimPolicy: Recycle")
	w.create("Pod/unscheduled", "spec: {containers: [{name: app, image: app}], "+objects.Mounting("data")+"}")
	w.remove(claimData)
	w.AwaitEvent(w.expand(volume), normal, "VolumeFailedRecycle", "unscheduled")
	w.remove("Pod/unscheduled")
	failed := next(forged, "Failed")
	w.await(volume, phase, "Failed")
	next(failed, "Succeeded")
	w.await(volume, phase+" {.spec.claimRef.name} {.spec.claimRef.uid}", "Available data ")
	system.Await(recycler, "", harness.Absent)
}

// stopEarlierRecycler finds a recycler at work on a volume whose policy has changed since.
func stopEarlierRecycler(w world) {
	const volume = "PersistentVolume/$NS-data"
	system, recycler := harness.Space{Env: w.Env, T: w.T, Name: "default"}, w.expand("Pod/recycler-for-$NS-data")
	w.addPair("data", objects.NFS)
	w.remove(claimData)
	w.await(volume, phase, "Released")
	system.Create(
		recycler,
		"{metadata: {finalizers: [test.reeve.dev/running]}, spec: {containers: [{name: scrub, image: scrub}]}}",
	)
	system.Await(recycler, "{.metadata.deletionGracePeriodSeconds}", "0")
	w.patch(volume, "{"+byHandNow+", spec: {claimRef: null}}")
	w.quiet(w.T)
	w.want(volume, phase, "Released")
	system.Patch(recycler, "metadata: {finalizers: null}")
	w.await(volume, phase, "Available")
}

func failToProvision(w world, d daemon) {
	d.refuse(w.expand("/$NS/persistentvolumeclaims/"))
	w.create(claimData, objects.Claim("$NS-dynamic", "1Gi", ""))
	for _, name := range []string{"volume_operation_errors_total", "volume_operation_total_errors"} {
		harness.Eventually(w.T, func(ctx context.Context) error {
			_, metrics, err := d.Get(ctx, "/metrics")
			series := name + `{operation_name="provision",plugin_name="disks.test"}`
			return errors.Join(err, pending(!strings.Contains(metrics, series), "there is no series %s", series))
		})
	}
	d.refuse()
	w.nudge()
	w.await(claimData, phase, "Bound")
}

func refuseHostPaths(w world) {
	w.create("StorageClass/$NS", "{provisioner: kubernetes.io/host-path}")
	w.create("PersistentVolumeClaim/new", objects.Claim("$NS", "1Gi", ""))
	w.AwaitEvent("PersistentVolumeClaim/new", warning, "ProvisioningFailed", "does not provision host paths")
	w.addPair("data", "hostPath: {path: /nowhere/$NS}, persistentVolumeReclaimPolicy: Delete")
	w.remove(claimData)
	w.AwaitEvent(w.expand("PersistentVolume/$NS-data"), warning, "VolumeFailedDelete", "does not delete host paths")
	w.want("PersistentVolume/$NS-data", phase, "Failed")
}

// followAdviceToDelete has a volume whose provisioner is gone from Kubernetes, and whose finalizer is the binder's.
func followAdviceToDelete(w world) {
	const volume = "PersistentVolume/$NS-data"
	w.addPair("data", objects.NFS+", persistentVolumeReclaimPolicy: Delete")
	w.patch(volume, "metadata: {annotations: {pv.kubernetes.io/provisioned-by: kubernetes.io/rbd}}")
	w.await(volume, "{.metadata.finalizers[*]}", "kubernetes.io/pv-protection kubernetes.io/pv-controller")
	w.remove(claimData)
	w.AwaitEvent(w.expand(volume), warning, "VolumeFailedDelete", "set the reclaim policy to Retain, and delete")
	w.patch(volume, "spec: {persistentVolumeReclaimPolicy: Retain}")
	w.remove(volume)
	w.await(volume, "", harness.Absent)
}

func migrate(w world) {
	const migrated = `{.metadata.annotations.pv\.kubernetes\.io/migrated-to} {.metadata.finalizers[*]}`
	w.create(
		"PersistentVolume/$NS-data",
		"{metadata: {annotations: {pv.kubernetes.io/provisioned-by: kubernetes.io/aws-ebs}, finalizers: [kubernetes.io/pv-controller]}, "+
			objects.Volume(
				"$NS",
				"1Gi",
				"awsElasticBlockStore: {volumeID: vol-$NS}, persistentVolumeReclaimPolicy: Delete",
			)+"}",
	)
	w.await("PersistentVolume/$NS-data", migrated, "ebs.csi.aws.com kubernetes.io/pv-protection")
	w.create(claimData, objects.Claim("$NS", "1Gi", ""))
	w.cause(fakestorage.FrozenKubelet, "a")
	w.addPod("claimed", "a", "data")
	w.addPod("claimless", "a", "missing") // it cannot stand for an inline volume
	w.create(
		"Pod/inline",
		podOn("a", "volumes: [{name: disk, awsElasticBlockStore: {volumeID: 'aws://zone/vol-inline'}}]"),
	)
	awaitSources := func(want string) {
		harness.Eventually(w.T, func(ctx context.Context) error {
			lines, err := w.ReadAll(
				ctx,
				"VolumeAttachment",
				"{.spec.nodeName} {.spec.attacher} {.spec.source.persistentVolumeName}{.spec.source.inlineVolumeSpec.csi.volumeHandle}",
			)
			lines = slices.DeleteFunc(lines, func(line string) bool { return !strings.HasPrefix(line, w.Name) })
			slices.Sort(lines)
			return errors.Join(err, pending(strings.Join(lines, ", ") != w.expand(want), "the attachments are %q", lines))
		})
	}
	awaitSources("$NS-a ebs.csi.aws.com $NS-data, $NS-a ebs.csi.aws.com vol-inline")
	w.forceOut("claimed")
	w.forceOut("inline")
	awaitSources("")
	w.forceOut("claimless")
}

func failToAttach(w world) {
	w.addPair("data", csi("data"))
	w.addPair("other", csi("other"))
	mend := w.cause(fakestorage.FailingAttacher, "a")
	w.addPod("first", "a", "data")
	w.AwaitEvent("Pod/first", warning, failedAttach, "the cloud is down")
	w.addPod("second", "b", "data")
	w.AwaitEvent("Pod/second", warning, failedAttach, "pod(s) first")
	w.runPod("unaffected", "b", "other")
	w.remove("Pod/first")
	w.await(w.attachment("data", "a"), "{.status.detachError.message}", "the cloud is down")
	mend()
	w.AwaitEvent("Pod/second", normal, "SuccessfulAttachVolume", "")
}

// fenceAndDelete has a detach that can never succeed, from a Node whose taint is seen only in its last state.
func fenceAndDelete(w world) {
	w.addPair("data", csi("data"))
	w.runPod("old", "a", "data")
	w.cause(fakestorage.PoweredOff, "a")
	w.cause(fakestorage.FailingAttacher, "a")
	w.patch("Node/$NS-a", outOfService)
	w.remove("Node/$NS-a")
	w.addPod("new", "b", "data")
	w.AwaitEvent("Pod/new", warning, failedAttach, "pod(s) old")
	w.forceOut("old")
	w.await("Pod/new", phase, "Running")
	w.AwaitEvent(w.expand("Node/$NS-a"), warning, "ForcedDetachVolume", "out-of-service")
}

func loseClaim(w world) {
	w.addPair("data", csi("data"))
	w.runPod("app", "a", "data")
	w.cause(fakestorage.PoweredOff, "a")
	w.patch("Node/$NS-a", "status: {volumesInUse: null}", "status")
	w.remove(claimData)
	w.patch(claimData, byHandNow)
	w.patch(claimData, "metadata: {finalizers: []}")
	w.await("PersistentVolume/$NS-data", phase, "Released")
	// Once the controller has attached a later volume, it has seen the claim go.
	w.addPair("later", csi("later"))
	w.runPod("later", "b", "later")
	w.want("Node/$NS-a", listed, dataDisk)
	w.forceOut("app")
	w.await(w.attachment("data", "a"), "", harness.Absent)
}

func shareDisk(w world) {
	w.addPair("first", csi("data"))
	w.addPair("second", csi("data"))
	w.runPod("first", "a", "first")
	w.addPod("second", "b", "second")
	w.AwaitEvent("Pod/second", warning, failedAttach, "Waiting for detach")
	w.remove("Pod/first")
	w.await("Pod/second", phase, "Running")
}

func needNoAttaching(w world) {
	attachment := fmt.Sprintf("VolumeAttachment/csi-%x", sha256.Sum256([]byte(w.expand("disk$NS$NS-a"))))
	w.addPair("data", "csi: {driver: $NS, volumeHandle: disk}")
	w.addPod("app", "a", "data")
	w.await(attachment, "{.spec.attacher}", "$NS")
	w.create("CSIDriver/$NS", "spec: {attachRequired: false}")
	w.await(attachment, "", harness.Absent)
}

func refuseFlex(w world) {
	const lists = "status: {volumesInUse: [example.com/disk/new], volumesAttached: [{name: example.com/disk/old, devicePath: /dev/x}]}"
	w.cause(fakestorage.FrozenKubelet, "a")
	w.create("Pod/flex", podOn("a", "volumes: [{name: new, flexVolume: {driver: example.com/disk}}]"))
	w.patch("Node/$NS-a", lists, "status")
	w.AwaitEvent("Pod/flex", warning, failedAttach, "does not run Flex drivers")
	w.addPair("data", csi("data"))
	w.addPod("app", "a", "data")
	w.await("Node/$NS-a", listed+" {.status.volumesAttached[0].devicePath}", "example.com/disk/old "+dataDisk+" /dev/x")
	// Stock would spend its time looking for the driver.
	w.forceOut("flex")
	w.patch(
		"Node/$NS-a",
		"[{op: remove, path: /status/volumesAttached/0}, {op: remove, path: /status/volumesInUse}]",
		"status",
	)
}

func growFlex(w world) {
	const volume = `{.spec.capacity.storage} {.metadata.annotations.volume\.alpha\.kubernetes\.io/pre-resize-capacity}`
	w.addPair("data", "flexVolume: {driver: example.com/disk}")
	w.patch(claimData, "spec: {resources: {requests: {storage: 2Gi}}}")
	w.await("PersistentVolume/$NS-data", volume, "2Gi 1Gi")
	w.want(claimData, "{.status.capacity.storage} {.status.allocatedResourceStatuses.storage}", "1Gi NodeResizePending")
	w.patch(claimData, "status: {capacity: {storage: 2Gi}, allocatedResourceStatuses: null, conditions: null}", "status")
	w.await("PersistentVolume/$NS-data", volume, "2Gi ")
}

func conflictOnSELinux(w world) {
	w.addPair("data", objects.ISCSI("$NS"))
	for pod, level := range map[string]string{"low": "s0", "high": "s1"} {
		w.create("Pod/"+pod, "spec: {securityContext: {seLinuxOptions: {level: "+level+"}}, "+objects.Mounting("data")+
			", containers: [{name: app, image: app, volumeMounts: [{name: data, mountPath: /data}]}]}")
	}
	w.AwaitEvent("Pod/low", normal, "SELinuxLabelConflict", "pod high")
	w.AwaitEvent("Pod/high", normal, "SELinuxLabelConflict", "pod low")
}

func useDevice(w world) {
	w.create("Pod/app", podOn("a", "resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]"))
	w.AwaitEvent("Pod/app", warning, "FailedResourceClaimCreation", "does not exist")
	w.create("ResourceClaimTemplate/gpu", "spec: {metadata: {labels: {from: template}}, "+objects.DeviceRequest+"}")
	w.await("Pod/app", "{.status.resourceClaimStatuses[*].name}", "gpu")
	claim := "ResourceClaim/" + w.Read("Pod/app", "{.status.resourceClaimStatuses[0].resourceClaimName}")
	w.patch(claim, "metadata: {finalizers: [resource.kubernetes.io/delete-protection]}")
	w.patch(claim, objects.Allocation("pool", "", ""), "status")
	w.await(claim, "{.metadata.labels.from} {.status.reservedFor[*].name}", "template app")
	w.patch("Pod/app", "status: {phase: Succeeded}", "status")
	w.await(claim, "", harness.Absent)
	// Stock would make the claim again at each start.
	w.forceOut("app")
}

func leaveAGroupsClaim(w world) {
	w.create(
		"ResourceClaim/shared",
		"{metadata: {ownerReferences: [{apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, name: job, uid: job, controller: true}]}, "+
			objects.DeviceRequest+"}",
	)
	w.create("Pod/app", podOn("a", "resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]"))
	w.patch("Pod/app", "status: {resourceClaimStatuses: [{name: gpu, resourceClaimName: shared}]}", "status")
	w.AwaitEvent("Pod/app", warning, "FailedResourceClaimCreation", "belongs to a PodGroup")
	w.forceOut("app")
}
