package podcache

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/staging/internal/intern"
	"github.com/reeve-k8s/reeve/staging/internal/prune"
)

// compactInputs are the fields that Compact reads. No other is decoded, so add to both together.
var compactInputs = prune.Only(reflect.TypeFor[corev1.Pod](), strings.Fields(storageInputs+`
	metadata.name metadata.namespace metadata.uid metadata.resourceVersion metadata.generation
	metadata.creationTimestamp metadata.deletionTimestamp metadata.deletionGracePeriodSeconds
	metadata.labels metadata.annotations metadata.ownerReferences metadata.finalizers

	spec.nodeName spec.hostNetwork spec.hostname spec.subdomain spec.tolerations spec.schedulingGroup
	spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms.matchFields
	spec.overhead spec.resources.requests
	spec.containers.name spec.containers.ports spec.containers.resources.requests
	spec.initContainers.name spec.initContainers.ports spec.initContainers.resources.requests
	spec.initContainers.restartPolicy

	status.phase status.reason status.podIPs status.startTime
	status.conditions.type status.conditions.status status.conditions.reason status.conditions.lastTransitionTime
	status.containerStatuses.name status.containerStatuses.restartCount
	status.containerStatuses.state.terminated.exitCode status.containerStatuses.state.terminated.finishedAt
	status.initContainerStatuses.name status.initContainerStatuses.restartCount
	status.initContainerStatuses.state.terminated.exitCode status.initContainerStatuses.state.terminated.finishedAt
`+quotaInputs)...)

// Compact returns the compact form of pod, which shares memory with it.
func Compact(pod *corev1.Pod, annotations []string) *Pod {
	compact := &Pod{ObjectMeta: compactMeta(pod, annotations), Requests: requestsOf(pod), Quota: quotaUsageOf(pod)}
	compact.readSpec(&pod.Spec)
	compact.readStatus(pod)
	compact.readOutcome(pod)
	compact.Storage = storageOf(pod)
	return compact
}

func compactMeta(pod *corev1.Pod, annotations []string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Name:                       intern.String(pod.Name), // endpoints repeat the name, the UID and the addresses
		Namespace:                  intern.String(pod.Namespace),
		UID:                        intern.String(pod.UID),
		ResourceVersion:            pod.ResourceVersion,
		Generation:                 pod.Generation,
		CreationTimestamp:          pod.CreationTimestamp,
		DeletionTimestamp:          pod.DeletionTimestamp,
		DeletionGracePeriodSeconds: pod.DeletionGracePeriodSeconds,
		Labels:                     pod.Labels,
		OwnerReferences:            pod.OwnerReferences,
		Finalizers:                 pod.Finalizers,
	}
	for _, key := range annotations {
		if value, ok := pod.Annotations[key]; ok {
			metav1.SetMetaDataAnnotation(&meta, key, value)
		}
	}
	return meta
}

func (p *Pod) readSpec(spec *corev1.PodSpec) {
	p.NodeName, p.HostNetwork = intern.String(spec.NodeName), spec.HostNetwork
	p.Hostname, p.Subdomain = spec.Hostname, spec.Subdomain
	p.Scheduling = schedulingOf(spec)
	for i := range spec.Containers {
		p.addPorts(&spec.Containers[i])
	}
	for i := range spec.InitContainers {
		if container := &spec.InitContainers[i]; isSidecar(container) {
			p.addPorts(container)
		}
	}
	for _, toleration := range spec.Tolerations {
		if toleration.Effect == "" || toleration.Effect == corev1.TaintEffectNoExecute {
			p.Tolerations = append(p.Tolerations, toleration)
		}
	}
}

func schedulingOf(spec *corev1.PodSpec) *Scheduling {
	var scheduling Scheduling
	if spec.NodeName == "" && spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		scheduling.TargetNode = nodeNamedBy(spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	if spec.SchedulingGroup != nil {
		scheduling.PodGroup = ptr.Deref(spec.SchedulingGroup.PodGroupName, "")
	}
	if scheduling == (Scheduling{}) {
		return nil
	}
	return new(scheduling)
}

func nodeNamedBy(selector *corev1.NodeSelector) string {
	for _, term := range ptr.Deref(selector, corev1.NodeSelector{}).NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}

func (p *Pod) addPorts(container *corev1.Container) {
	for _, port := range container.Ports {
		if port.Name != "" {
			p.Ports = append(p.Ports, Port{Name: port.Name, Protocol: port.Protocol, Number: port.ContainerPort})
		}
	}
}

func isSidecar(initContainer *corev1.Container) bool {
	return initContainer.RestartPolicy != nil && *initContainer.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

func (p *Pod) readStatus(pod *corev1.Pod) {
	status := &pod.Status
	p.Phase, p.IPs = intern.String(status.Phase), slices.Clone(status.PodIPs)
	for i, address := range p.IPs {
		p.IPs[i].IP = intern.String(address.IP)
	}
	p.Evicted = status.Phase == corev1.PodFailed && status.Reason == "Evicted"
	for _, condition := range status.Conditions {
		switch holds := condition.Status == corev1.ConditionTrue; {
		case condition.Type == corev1.PodReady:
			p.Ready, p.ReadyChanged = holds, condition.LastTransitionTime
			p.HasReadyCondition, p.ReadyIsFalse = true, condition.Status == corev1.ConditionFalse
		case condition.Type == corev1.DisruptionTarget && holds:
			p.DisruptionTarget = &Condition{Reason: condition.Reason, Since: condition.LastTransitionTime}
		}
	}
	if status.StartTime != nil {
		p.StartTime = status.StartTime.Unix()
	}
	for i := range status.ContainerStatuses {
		p.Restarts = max(p.Restarts, status.ContainerStatuses[i].RestartCount)
		p.TotalRestarts += status.ContainerStatuses[i].RestartCount
	}
	for i := range status.InitContainerStatuses {
		p.TotalRestarts += status.InitContainerStatuses[i].RestartCount
	}
	for _, sidecar := range sidecarStatuses(pod) {
		p.SidecarRestarts = max(p.SidecarRestarts, sidecar.RestartCount)
	}
}
