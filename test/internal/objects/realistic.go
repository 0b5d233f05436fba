package objects

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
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
