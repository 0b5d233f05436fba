package objects

import (
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// RealisticPodSpec has the bulk of a production pod: two containers, each with
// variables, probes, mounts and resources.
func RealisticPodSpec() corev1.PodSpec {
	spec := corev1.PodSpec{Volumes: []corev1.Volume{
		{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "config"}}}},
		{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
	}}
	for i, name := range []string{"app", "proxy"} {
		probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromString(name)}}}
		amounts := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("128Mi")}
		container := corev1.Container{
			Name: name, Image: "example.com/shop/" + name + ":1.0.0",
			Ports:          []corev1.ContainerPort{{Name: name, ContainerPort: int32(8080 + i)}},
			ReadinessProbe: probe, LivenessProbe: probe,
			Resources:    corev1.ResourceRequirements{Requests: amounts, Limits: amounts},
			VolumeMounts: []corev1.VolumeMount{{Name: "config", MountPath: "/etc/" + name}, {Name: "scratch", MountPath: "/tmp"}},
		}
		for j := range 6 {
			container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", j), Value: fmt.Sprint("a value of ordinary length ", j)})
		}
		spec.Containers = append(spec.Containers, container)
	}
	return spec
}

// SetRunning gives pod the status that a kubelet reports once it is ready.
func SetRunning(pod *corev1.Pod, address string) {
	const hostAddress = "192.0.2.1"
	now, status := metav1.Now(), &pod.Status
	status.Phase, status.StartTime = corev1.PodRunning, &now
	status.PodIP, status.PodIPs = address, []corev1.PodIP{{IP: address}}
	status.HostIP, status.HostIPs = hostAddress, []corev1.HostIP{{IP: hostAddress}}
	for _, condition := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == condition })
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	for _, container := range pod.Spec.Containers {
		running := corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, ImageID: container.Image + "@sha256:" + digest(container.Image),
			ContainerID: "containerd://" + digest(pod.Name+container.Name), Ready: true, Started: new(true),
			State:     corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
			Resources: &container.Resources, AllocatedResources: container.Resources.Requests,
		}
		for _, mount := range container.VolumeMounts {
			running.VolumeMounts = append(running.VolumeMounts, corev1.VolumeMountStatus{Name: mount.Name, MountPath: mount.MountPath})
		}
		status.ContainerStatuses = append(status.ContainerStatuses, running)
	}
}

// NodeImages returns a list of pulled images, which is most of a real Node.
func NodeImages() []corev1.ContainerImage {
	images := make([]corev1.ContainerImage, 20)
	for i := range images {
		name := fmt.Sprint("example.com/shop/app-", i)
		images[i] = corev1.ContainerImage{Names: []string{name + "@sha256:" + digest(name), name + ":1.0.0"}, SizeBytes: 100 << 20}
	}
	return images
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
