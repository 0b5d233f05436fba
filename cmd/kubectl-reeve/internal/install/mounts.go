package install

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// reeveFolder is what the static pod's manifest mounts, from the same place on the machine.
const reeveFolder = "/etc/kubernetes/reeve"

// clusterKeys are the flags for keys whose signature the API server takes for any user's or any account's.
var clusterKeys = []string{
	"cluster-signing-key-file",
	"cluster-signing-kube-apiserver-client-key-file",
	"cluster-signing-kubelet-client-key-file",
	stockpod.ServiceAccountKeyFile,
}

// file is one that a flag names.
type file struct {
	inPod, onHost string
	// alone is set if stock's pod mounts the file by itself.
	alone bool
}

// locate finds a file of stock's pod on its machine. With no mount to go by, that is the same place.
func locate(spec *corev1.PodSpec, name string) file {
	name = path.Clean(name)
	found, longest := file{inPod: name, onHost: name}, 0
	for _, container := range spec.Containers {
		for _, mount := range container.VolumeMounts {
			folder := path.Clean(mount.MountPath)
			rest, within := strings.CutPrefix(name+"/", folder+"/")
			i := slices.IndexFunc(
				spec.Volumes,
				func(volume corev1.Volume) bool { return volume.Name == mount.Name && volume.HostPath != nil },
			)
			if within && i >= 0 && len(folder) > longest {
				found.onHost, found.alone = path.Join(spec.Volumes[i].HostPath.Path, mount.SubPath, rest), rest == ""
				longest = len(folder)
			}
		}
	}
	return found
}

// mount is a file or a folder of the machine, in the daemon's pod.
type mount struct {
	inPod, onHost string
	kind          corev1.HostPathType
}

// mounts returns what the pod needs besides reeveFolder. Only a folder shows that a file in it was replaced by a
// rename. But a CA's folder may hold the cluster's keys, so it goes only to a pod that has such a key anyway.
func (s *Settings) mounts() (mounts []mount) {
	for _, f := range s.files {
		m := mount{path.Dir(f.inPod), path.Dir(f.onHost), corev1.HostPathDirectory}
		if m.inPod == reeveFolder && m.onHost == reeveFolder {
			continue
		}
		if !s.hasClusterKey || f.alone || m.hidesPodsFiles() {
			m = mount{f.inPod, f.onHost, corev1.HostPathFile}
		}
		if !slices.Contains(mounts, m) {
			mounts = append(mounts, m)
		}
	}
	return mounts
}

// hidesPodsFiles reports whether a folder would cover one such as /etc, or leave no place for reeveFolder.
func (m mount) hidesPodsFiles() bool {
	return strings.Count(m.inPod, "/") < 2 || m.inPod != m.onHost && isWithin(reeveFolder, m.inPod)
}

func isWithin(name, folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }

func (s *Settings) mountNotes() []string {
	var alone []string
	for _, m := range s.mounts() {
		if m.kind == corev1.HostPathFile {
			alone = append(alone, m.onHost)
		}
	}
	if alone == nil {
		return nil
	}
	return []string{
		fmt.Sprintf(
			"The static pod mounts %s alone, to keep the keys in that folder from it. After a rename over such a file, restart the pod.",
			strings.Join(alone, " and "),
		),
	}
}
