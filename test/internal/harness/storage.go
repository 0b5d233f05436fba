package harness

func init() {
	const storage, devices = "storage.k8s.io/v1", "resource.k8s.io/v1"
	apiVersions["ResourceClaim"], apiVersions["ResourceClaimTemplate"] = devices, devices
	for kind, apiVersion := range map[string]string{
		"PersistentVolume": "v1", "StorageClass": storage, "CSIDriver": storage, "CSINode": storage,
		"VolumeAttachment": storage, "VolumeAttributesClass": storage,
		"ResourceSlice": devices, "DeviceTaintRule": devices, "ResourcePoolStatusRequest": "resource.k8s.io/v1alpha3",
	} {
		apiVersions[kind] = apiVersion
		clusterScoped.Insert(kind)
	}
}
