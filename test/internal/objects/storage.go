package objects

import "fmt"

// These return fields for harness.Space. more is further fields of the spec.

// Volume is a ReadWriteOnce PersistentVolume. more must have its source.
func Volume(class, size, more string) string {
	return fmt.Sprintf("spec: {storageClassName: %q, capacity: {storage: %s}, accessModes: [ReadWriteOnce], %s}", class, size, more)
}

// Claim is a ReadWriteOnce PersistentVolumeClaim.
func Claim(class, size, more string) string {
	return fmt.Sprintf("spec: {storageClassName: %q, resources: {requests: {storage: %s}}, accessModes: [ReadWriteOnce], %s}", class, size, more)
}

// NFS is the source of a volume that is never attached.
const NFS = "nfs: {server: nfs.invalid, path: /}"

// ISCSI is the source of a volume that is attached without an attacher.
func ISCSI(disk string) string {
	return "iscsi: {targetPortal: iscsi.invalid, iqn: 'iqn.2020-01.test:" + disk + "', lun: 0}"
}

// Mounting is the part of a pod's spec that names a claim.
func Mounting(claim string) string {
	return "volumes: [{name: data, persistentVolumeClaim: {claimName: " + claim + "}}]"
}

// DeviceRequest is the spec of a ResourceClaim for one device.
const DeviceRequest = "spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: any}}]}}"

// Allocation is the status of such a claim, which has the device "gpu" of a pool, and is reserved for a pod unless uid is empty.
func Allocation(pool, pod, uid string) string {
	reserved := ""
	if uid != "" {
		reserved = fmt.Sprintf(", reservedFor: [{resource: pods, name: %s, uid: %q}]", pod, uid)
	}
	return "status: {allocation: {devices: {results: [{request: gpu, driver: gpu.test, pool: " + pool + ", device: gpu}]}}" + reserved + "}"
}
