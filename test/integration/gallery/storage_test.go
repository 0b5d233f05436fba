package gallery

import (
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

var (
	dataClaim  = "PersistentVolumeClaim/data " + objects.Claim("disks", "1Gi", "")
	mountsData = objects.Mounting("data")
)

func (s scene) boundClaim() {
	s.T.Helper()
	s.make(dataClaim)
	s.Await("PersistentVolumeClaim/data", "{.status.phase}", "Bound")
}

// inUseOnOwnNode has pod "old" use the claim on a Node of its own.
func (s scene) inUseOnOwnNode() {
	s.T.Helper()
	s.node("NS", "NS")
	s.boundClaim()
	s.make(pod("old", "", ownPool+", terminationGracePeriodSeconds: 1, "+mountsData))
	s.Await("Pod/old", "{.status.phase}", "Running")
}

const claimTemplate = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: "

var storage = map[string]situation{
	"a StatefulSet whose class does not exist": {
		stage: with(
			workload("StatefulSet/db", "volumeClaimTemplates: [{metadata: {name: data}, "+claimTemplate+"NS}}]", "", ""),
		),
		object: "statefulset/db",
		root:   "ProvisioningFailed",
		advice: "StorageClass",
		fill:   []string{"PROVISIONER", driver},
		says:   []string{"pod NS/db-0 has had no node", `claim NS/data-db-0 is Pending; StorageClass "NS" does not exist`},
	},
	"a claim that does not exist": {
		stage:  with(pod("solo", "", mountsData)),
		object: "pod/solo",
		root:   "ClaimMissing",
		says:   []string{"claim NS/data does not exist"},
		advice: "PersistentVolumeClaim",
		fill:   []string{"CLASS", "disks", "SIZE", "1Gi"},
	},
	"a claim with no class": {
		stage: with(
			"PersistentVolumeClaim/data spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}",
		),
		object: "persistentvolumeclaim/data",
		root:   "FailedBinding",
		says:   []string{"it has no storage class"},
		advice: "patch pvc/data",
		fill:   []string{"CLASS", "disks"},
	},
	"a deleted claim that a pod holds": {
		stage: func(s scene) {
			s.inUseOnOwnNode()
			s.Delete("PersistentVolumeClaim/data")
		},
		object: "persistentvolumeclaim/data", root: "InUse", says: []string{"NS/old"}, advice: "delete pod/old", gone: true,
	},
	"a deleted volume that is bound": {
		stage: func(s scene) {
			s.boundClaim()
			s.Delete(s.own("PersistentVolume/NS-data"))
		},
		object: "persistentvolume/NS-data",
		root:   "Bound",
		says:   []string{"which destroys the data"},
		advice: "delete pvc/data",
		gone:   true,
	},
	"a volume that nobody reclaims": {
		stage: func(s scene) {
			s.boundClaim()
			s.Delete("PersistentVolumeClaim/data")
		},
		object: "persistentvolume/NS-data", root: "Reclaiming", says: []string{"is Released"}, advice: "Retain",
	},
	"a deleted attributes class that a volume names": {
		stage: func(s scene) {
			s.make(
				"VolumeAttributesClass/NS {driverName: "+driver+", parameters: {iops: high}}",
				"PersistentVolume/NS "+objects.Volume(
					"NS",
					"1Gi",
					"volumeAttributesClassName: NS, csi: {driver: "+driver+", volumeHandle: NS}",
				),
			)
			s.Await("VolumeAttributesClass/"+s.Name, "{.metadata.finalizers[0]}", "kubernetes.io/vac-protection")
			s.Delete("VolumeAttributesClass/" + s.Name)
		},
		object: "volumeattributesclass/NS",
		root:   "InUse",
		says:   []string{"these volumes name it: NS"},
		advice: "patch pv/NS",
		fill:   []string{"CLASS", "other"},
		gone:   true,
	},
	"an ephemeral volume whose name is taken": {
		stage: with("PersistentVolumeClaim/solo-tmp "+objects.Claim("", "1Gi", ""),
			pod("solo", "", "volumes: [{name: tmp, ephemeral: {volumeClaimTemplate: {"+claimTemplate+"disks}}}}]")),
		object: "pod/solo", root: "NameTaken", says: []string{"was not made for it"}, advice: "delete pvc/solo-tmp",
	},
	"a volume that another Node uses": {
		stage: func(s scene) {
			s.inUseOnOwnNode()
			s.make(pod("new", "", mountsData))
		},
		object: "pod/new",
		root:   "Elsewhere",
		says:   []string{"is on node/NS", "these pods use it there: NS/old"},
		advice: "delete pod/old",
	},
	"a volume on a dead Node": {
		stage: func(s scene) {
			s.inUseOnOwnNode()
			s.Patch("Node/"+s.Name, s.own("status: {volumesInUse: ['kubernetes.io/csi/"+driver+"^NS-data']}"), "status")
			s.kill("NS")
			s.make(pod("new", "", mountsData))
			attachment := s.Run(
				"",
				"get",
				"volumeattachments",
				"-o",
				s.own("jsonpath={.items[?(@.spec.nodeName=='NS')].metadata.name}"),
			)
			s.await("volumeattachment/"+attachment, 1, "is attached to node/NS", "has been silent")
		},
		object: "pod/new",
		root:   "NodeDown",
		says: []string{
			"reports no unmount for NS/old",
			"by force 6m after its last pod",
			"safe only on a machine that is off",
		},
		advice: "out-of-service",
	},
	"a DeviceClass that does not exist": {
		stage:  with("ResourceClaim/gpu spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: NS}}]}}"),
		object: "resourceclaim/gpu",
		root:   "ClassMissing",
		says:   []string{"DeviceClass NS does not exist"},
		advice: "DeviceClass",
		fill:   []string{"DRIVER", "gpu.test"},
	},
	"a deleted device claim that a pod holds": {
		stage: func(s scene) {
			s.make(
				pod("solo", "", ""),
				"ResourceClaim/gpu {metadata: {finalizers: [resource.kubernetes.io/delete-protection]}, "+objects.DeviceRequest+"}",
			)
			s.Patch("ResourceClaim/gpu", objects.Allocation("pool", "solo", s.Read("Pod/solo", "{.metadata.uid}")), "status")
			s.Delete("ResourceClaim/gpu")
		},
		object: "resourceclaim/gpu",
		root:   "InUse",
		says:   []string{"it is reserved for these pods: NS/solo"},
		advice: "delete pod/solo",
		gone:   true,
	},
	"a template of device claims that does not exist": {
		stage: with(
			"ResourceClaimTemplate/gpu spec: {spec: {}}",
			web("", "resourceClaims: [{name: gpu, resourceClaimTemplateName: gpus}]"),
		),
		object: "deployment/web",
		root:   "TemplateMissing",
		says:   []string{"ResourceClaimTemplate NS/gpus does not exist"},
		advice: "edit deployment/web",
		edit:   "s/gpus$/gpu/",
	},
}
