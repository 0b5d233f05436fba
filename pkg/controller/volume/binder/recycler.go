package binder

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// Stock's names and image, so that either manager finds the other's pod, and no new image has to be pulled.
const (
	recyclerPrefix = "recycler-for-"
	recyclerImage  = "registry.k8s.io/build-image/debian-base:bookworm-v1.0.6"
)

// Recyclers make the pods that empty volumes whose reclaim policy is Recycle.
type Recyclers struct {
	NFS, HostPath Recycler
}

// Recycler is for one kind of volume.
type Recycler struct {
	// Template is nil for the default pod.
	Template *corev1.Pod
	// The pod's deadline is SecondsPerGi for each Gi of the volume, and at least MinimumSeconds.
	MinimumSeconds, SecondsPerGi int
}

// LoadRecyclerTemplate reads a pod whose first volume is to be replaced by the one to empty.
func LoadRecyclerTemplate(path string) (*corev1.Pod, error) {
	text, err := os.ReadFile(path) //nolint:gosec // the administrator names it
	if err != nil {
		return nil, err
	}
	var pod corev1.Pod
	if err := yaml.Unmarshal(text, &pod); err != nil {
		return nil, fmt.Errorf("%s is not a pod: %w", path, err)
	}
	if len(pod.Spec.Volumes) == 0 {
		return nil, errors.New(path + " has no volume to replace")
	}
	return &pod, nil
}

// podFor returns nil for a kind of volume that cannot be recycled.
func (r Recyclers) podFor(volume *corev1.PersistentVolume) *corev1.Pod {
	switch spec := &volume.Spec; {
	case spec.NFS != nil:
		return r.NFS.pod(
			volume,
			corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{Server: spec.NFS.Server, Path: spec.NFS.Path}},
		)
	case spec.HostPath != nil:
		return r.HostPath.pod(volume, corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: spec.HostPath.Path}})
	}
	return nil
}

func (r Recycler) pod(volume *corev1.PersistentVolume, source corev1.VolumeSource) *corev1.Pod {
	pod := cmp.Or(r.Template, defaultRecycler).DeepCopy()
	pod.Name, pod.GenerateName = recyclerPrefix+volume.Name, ""
	pod.Namespace = cmp.Or(pod.Namespace, metav1.NamespaceDefault)
	pod.Spec.Volumes[0].VolumeSource = source
	size := volume.Spec.Capacity.Storage().Value() >> 30
	pod.Spec.ActiveDeadlineSeconds = new(max(int64(r.MinimumSeconds), size*int64(r.SecondsPerGi)))
	return pod
}

var defaultRecycler = &corev1.Pod{Spec: corev1.PodSpec{
	RestartPolicy: corev1.RestartPolicyNever,
	Volumes:       []corev1.Volume{{Name: "vol"}},
	Containers: []corev1.Container{{
		Name: "pv-recycler", Image: recyclerImage,
		Command:      []string{"/bin/sh", "-ec", `cd /scrub; find . -mindepth 1 -delete; test -z "$(ls -A)"`},
		VolumeMounts: []corev1.VolumeMount{{Name: "vol", MountPath: "/scrub"}},
	}},
}}
