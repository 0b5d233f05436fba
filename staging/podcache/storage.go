package podcache

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/utils/ptr"
)

// storageInputs are the fields that storageOf reads. The empty name is that of a volume's embedded source.
const storageInputs = `
	spec.volumes.name spec.volumes..persistentVolumeClaim.claimName
	spec.volumes..ephemeral.volumeClaimTemplate.metadata.name
	spec.volumes..iscsi spec.volumes..fc spec.volumes..flexVolume
	spec.volumes..awsElasticBlockStore spec.volumes..azureDisk spec.volumes..azureFile spec.volumes..cinder
	spec.volumes..gcePersistentDisk spec.volumes..portworxVolume spec.volumes..vsphereVolume

	spec.resourceClaims status.resourceClaimStatuses status.extendedResourceClaimStatus.resourceClaimName

	spec.securityContext.seLinuxOptions.level spec.containers.securityContext.seLinuxOptions.level
	spec.initContainers.securityContext.seLinuxOptions.level

	status.containerStatuses.state.waiting.reason status.initContainerStatuses.state.waiting.reason
	status.ephemeralContainerStatuses.state.waiting.reason status.ephemeralContainerStatuses.state.terminated.exitCode
`

// Storage is a pod's use of persistent volumes and of devices.
type Storage struct {
	Claims []VolumeClaim
	// Inline are the volumes that name a disk themselves.
	Inline []corev1.Volume
	// Devices are the entries of spec.resourceClaims.
	Devices []DeviceClaim
	// ExtendedResourceClaim is the ResourceClaim that the scheduler has made for the pod's extended resources.
	ExtendedResourceClaim string
	// Terminated is set once the pod needs no volume: it has finished, or is deleted and runs no container.
	Terminated bool
	// HasSELinuxOptions is set if the pod or one of its containers has any.
	HasSELinuxOptions bool
}

// VolumeClaim is a volume that comes from a PersistentVolumeClaim.
type VolumeClaim struct {
	Volume, Claim string
	// Ephemeral is set if the claim is made for the pod, and counts only if the pod owns it.
	Ephemeral bool
}

// DeviceClaim is an entry of spec.resourceClaims, with its status.
type DeviceClaim struct {
	Name string
	// Template is empty if the entry names its claim.
	Template string
	// Claim is empty until one is recorded for a template. It stays empty if the record says that none is needed.
	Claim    string
	Recorded bool
}

// StorageOrNone returns an empty value for a nil pod, and for one that uses neither volumes nor devices.
func (p *Pod) StorageOrNone() Storage {
	if p == nil {
		return Storage{}
	}
	return ptr.Deref(p.Storage, Storage{})
}

func storageOf(pod *corev1.Pod) *Storage {
	var s Storage
	for i := range pod.Spec.Volumes {
		switch volume := &pod.Spec.Volumes[i]; {
		case volume.PersistentVolumeClaim != nil:
			s.Claims = append(s.Claims, VolumeClaim{Volume: volume.Name, Claim: volume.PersistentVolumeClaim.ClaimName})
		case volume.Ephemeral != nil:
			claim := ephemeral.VolumeClaimName(pod, volume)
			s.Claims = append(s.Claims, VolumeClaim{Volume: volume.Name, Claim: claim, Ephemeral: true})
		default:
			if disk := diskOf(&volume.VolumeSource); disk != (corev1.VolumeSource{}) {
				s.Inline = append(s.Inline, corev1.Volume{Name: volume.Name, VolumeSource: disk})
			}
		}
	}
	for _, entry := range pod.Spec.ResourceClaims {
		s.Devices = append(s.Devices, deviceClaimOf(entry, pod.Status.ResourceClaimStatuses))
	}
	if extended := pod.Status.ExtendedResourceClaimStatus; extended != nil {
		s.ExtendedResourceClaim = extended.ResourceClaimName
	}
	if len(s.Claims)+len(s.Inline)+len(s.Devices) == 0 && s.ExtendedResourceClaim == "" {
		return nil
	}
	s.Terminated, s.HasSELinuxOptions = terminated(pod), hasSELinuxOptions(&pod.Spec)
	return new(s)
}

func diskOf(source *corev1.VolumeSource) corev1.VolumeSource {
	return corev1.VolumeSource{
		ISCSI: source.ISCSI, FC: source.FC, FlexVolume: source.FlexVolume,
		AWSElasticBlockStore: source.AWSElasticBlockStore, AzureDisk: source.AzureDisk, AzureFile: source.AzureFile,
		Cinder: source.Cinder, GCEPersistentDisk: source.GCEPersistentDisk,
		PortworxVolume: source.PortworxVolume, VsphereVolume: source.VsphereVolume,
	}
}

func deviceClaimOf(entry corev1.PodResourceClaim, statuses []corev1.PodResourceClaimStatus) DeviceClaim {
	claim := DeviceClaim{
		Name:     entry.Name,
		Template: ptr.Deref(entry.ResourceClaimTemplateName, ""),
		Claim:    ptr.Deref(entry.ResourceClaimName, ""),
	}
	for _, status := range statuses {
		if status.Name == entry.Name && claim.Template != "" {
			claim.Claim, claim.Recorded = ptr.Deref(status.ResourceClaimName, ""), true
		}
	}
	return claim
}

func terminated(pod *corev1.Pod) bool {
	status := &pod.Status
	if status.Phase == corev1.PodSucceeded || status.Phase == corev1.PodFailed {
		return true
	}
	return pod.DeletionTimestamp != nil && !slices.ContainsFunc(
		slices.Concat(status.InitContainerStatuses, status.ContainerStatuses, status.EphemeralContainerStatuses),
		func(c corev1.ContainerStatus) bool { return c.State.Waiting == nil && c.State.Terminated == nil },
	)
}

func hasSELinuxOptions(spec *corev1.PodSpec) bool {
	has := func(c corev1.Container) bool {
		return c.SecurityContext != nil && c.SecurityContext.SELinuxOptions != nil
	}
	return spec.SecurityContext != nil && spec.SecurityContext.SELinuxOptions != nil ||
		slices.ContainsFunc(spec.Containers, has) || slices.ContainsFunc(spec.InitContainers, has)
}

func (s *Storage) deepCopy() *Storage {
	if s == nil {
		return nil
	}
	clone := *s
	clone.Claims, clone.Devices, clone.Inline = slices.Clone(s.Claims), slices.Clone(s.Devices), slices.Clone(s.Inline)
	for i := range s.Inline {
		s.Inline[i].DeepCopyInto(&clone.Inline[i])
	}
	return &clone
}
