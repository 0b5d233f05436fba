package install

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
)

// Settings are those of stock's that a set of controllers must keep.
type Settings struct {
	Flags  []string
	rootCA struct{ inPod, onHost string }
}

// FromStock reads the settings from stock's mirror pods, which must agree.
func FromStock(pods []managers.StockPod, set controllers.Set) (Settings, error) {
	var s Settings
	if len(pods) == 0 {
		return s, errors.New("kube-controller-manager has no mirror pod in kube-system, so its flags cannot be read: give Reeve's yourself, after --")
	}
	first := pods[0]
	for _, flag := range stockflags.For(set) {
		value := flag.In(first.Command)
		for _, other := range pods[1:] {
			if theirs := flag.In(other.Command); !flag.Same(value, theirs) {
				return s, fmt.Errorf("kube-controller-manager has --%s=%s on node %s, but %q on node %s: make them agree first",
					flag.Name, value, first.Spec.NodeName, theirs, other.Spec.NodeName)
			}
		}
		if flag.Same(value, flag.Default) {
			continue
		}
		// The kubelet or a shell fills such a value in, from variables that Reeve's pod lacks.
		if strings.Contains(value, "$") {
			return s, fmt.Errorf("kube-controller-manager's --%s=%s holds a variable: leave --from-stock out, and give Reeve's flags yourself, after --", flag.Name, value)
		}
		s.Flags = append(s.Flags, "--"+flag.Name+"="+value)
		if flag.Name == stockflags.RootCAFile {
			s.rootCA.inPod, s.rootCA.onHost = value, hostPath(&first.Spec, value)
		}
	}
	return s, nil
}

// hostPath returns where a file in a pod is on its machine. With no mount to go by, that is the same place.
func hostPath(spec *corev1.PodSpec, file string) string {
	onHost, longest := file, 0
	for _, container := range spec.Containers {
		for _, mount := range container.VolumeMounts {
			folder := path.Clean(mount.MountPath)
			rest, within := strings.CutPrefix(path.Clean(file)+"/", folder+"/")
			i := slices.IndexFunc(spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name && volume.HostPath != nil })
			if within && i >= 0 && len(folder) > longest {
				onHost, longest = path.Join(spec.Volumes[i].HostPath.Path, mount.SubPath, rest), len(folder)
			}
		}
	}
	return onHost
}
