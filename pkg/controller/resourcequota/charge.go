package resourcequota

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	quota "k8s.io/apiserver/pkg/quota/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

// Charge is what one object adds to each quota whose scopes match it. The zero value is that of no object.
type Charge struct {
	Traits  Traits
	Amounts corev1.ResourceList
}

func number[N int | int64](n N) resource.Quantity {
	return *resource.NewQuantity(int64(n), resource.DecimalSI)
}

// PodChargeEnds returns when a pod that is stuck in deletion stops counting, or zero. Its deletionTimestamp
// includes the grace period already, and the API server's admission adds that once more.
func PodChargeEnds(pod *podcache.Pod) time.Time {
	if pod.Terminal() || pod.DeletionTimestamp == nil || pod.DeletionGracePeriodSeconds == nil {
		return time.Time{}
	}
	return pod.DeletionTimestamp.Add(time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second)
}

// PodCharge returns a pod's charge. ended is whether PodChargeEnds has passed.
func PodCharge(pod *podcache.Pod, ended bool) Charge {
	usage := ptr.Deref(pod.Quota, podcache.QuotaUsage{})
	charge := Charge{
		Traits: Traits{
			resource:       pods,
			priorityClass:  usage.PriorityClass,
			terminating:    usage.HasDeadline,
			bestEffort:     !usage.NotBestEffort,
			crossNamespace: usage.CrossNamespaceAffinity,
		},
		Amounts: corev1.ResourceList{countKey(pods): number(1)},
	}
	if pod.Terminal() || ended {
		return charge
	}
	charge.Amounts[corev1.ResourcePods] = number(1)
	for name, amount := range usage.Requests {
		charge.Amounts[requestsPrefix+name] = amount
		if isCompute(name) || isHugePages(name) {
			charge.Amounts[name] = amount
		}
	}
	for name, amount := range usage.Limits {
		if isCompute(name) {
			charge.Amounts[limitsPrefix+name] = amount
		}
	}
	return charge
}

// ServiceCharge returns a Service's charge.
func ServiceCharge(service *corev1.Service) Charge {
	amounts := corev1.ResourceList{countKey(services): number(1), corev1.ResourceServices: number(1)}
	balanced := service.Spec.Type == corev1.ServiceTypeLoadBalancer
	if balanced {
		amounts[corev1.ResourceServicesLoadBalancers] = number(1)
	}
	if balanced || service.Spec.Type == corev1.ServiceTypeNodePort {
		nodePorts := 0
		for _, port := range service.Spec.Ports {
			if port.NodePort != 0 || !balanced || ptr.Deref(service.Spec.AllocateLoadBalancerNodePorts, true) {
				nodePorts++
			}
		}
		amounts[corev1.ResourceServicesNodePorts] = number(nodePorts)
	}
	return Charge{Traits: Traits{resource: services}, Amounts: amounts}
}

// VolumeClaimCharge returns a PersistentVolumeClaim's charge.
func VolumeClaimCharge(claim *corev1.PersistentVolumeClaim) Charge {
	size := claim.Spec.Resources.Requests.Storage().DeepCopy()
	if allocated := claim.Status.AllocatedResources.Storage(); allocated.Cmp(size) > 0 {
		size = allocated.DeepCopy()
	}
	size.RoundUp(0)
	amounts := corev1.ResourceList{
		countKey(volumeClaims):                number(1),
		corev1.ResourcePersistentVolumeClaims: number(1),
		corev1.ResourceRequestsStorage:        size,
	}
	if class := storagehelpers.GetPersistentVolumeClaimClass(claim); class != "" {
		prefix := corev1.ResourceName(class + storageClassInfix)
		amounts[prefix+corev1.ResourcePersistentVolumeClaims] = number(1)
		amounts[prefix+corev1.ResourceRequestsStorage] = size
	}
	return Charge{Amounts: amounts, Traits: Traits{resource: volumeClaims, attributesClasses: [...]string{
		ptr.Deref(claim.Spec.VolumeAttributesClassName, ""),
		ptr.Deref(claim.Status.CurrentVolumeAttributesClassName, ""),
		ptr.Deref(claim.Status.ModifyVolumeStatus, corev1.ModifyVolumeStatus{}).TargetVolumeAttributesClassName,
	}}}
}

// DeviceClaimCharge returns a ResourceClaim's charge, apart from the extended resources that follow from it.
func DeviceClaimCharge(claim *resourcev1.ResourceClaim) Charge {
	devices := func(class string, mode resourcev1.DeviceAllocationMode, count int64) corev1.ResourceList {
		if mode == resourcev1.DeviceAllocationModeAll {
			count = resourcev1.AllocationResultsMaxSize
		}
		return corev1.ResourceList{corev1.ResourceName(class + corev1.ResourceClaimsPerClass): number(count)}
	}
	amounts := corev1.ResourceList{countKey(deviceClaims): number(1)}
	for _, request := range claim.Spec.Devices.Requests {
		var largest corev1.ResourceList
		if exact := request.Exactly; exact != nil {
			largest = devices(exact.DeviceClassName, exact.AllocationMode, exact.Count)
		}
		for _, option := range request.FirstAvailable {
			largest = quota.Max(largest, devices(option.DeviceClassName, option.AllocationMode, option.Count))
		}
		amounts = quota.Add(amounts, largest)
	}
	return Charge{Traits: Traits{resource: deviceClaims}, Amounts: amounts}
}
