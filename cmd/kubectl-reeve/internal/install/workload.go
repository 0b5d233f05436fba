package install

import (
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// ownPods are the controllers without which a Deployment's lost pod is not replaced, or cannot start.
var ownPods = []string{
	controllers.Deployment,
	controllers.ReplicaSet,
	controllers.NodeLifecycle,
	controllers.TaintEviction,
	controllers.PodGC,
	controllers.RootCAPublisher,
}

// Daemon is how the daemon is to run.
type Daemon struct {
	// Controllers is the value of --controllers, and Set what it means.
	Controllers     []string
	Set             controllers.Set
	ServiceAccounts bool
	// Image replaces the manifest's, if it is set.
	Image string
	// Stock has what is carried over from kube-controller-manager.
	Stock Settings
	// More are further flags, which outrank all others.
	More []string
}

// Flags returns those that differ from the daemon's defaults, and --controllers.
func (d Daemon) Flags() []string {
	flags := []string{"--controllers=" + strings.Join(d.Controllers, ",")}
	if d.ServiceAccounts {
		flags = append(flags, "--"+stockflags.ServiceAccounts)
	}
	return slices.Concat(flags, d.Stock.Flags, d.More)
}

// StaticPod returns the file for each control-plane machine.
func StaticPod(d Daemon) ([]*Object, error) {
	objects, err := read("static-pod/reeve-controller-manager.yaml")
	if err != nil {
		return nil, err
	}
	return objects, d.configure(objects[0], "spec")
}

// Deployment returns the Deployment and its budget.
func Deployment(d Daemon) ([]*Object, error) {
	own := d.Set.Where(func(row controllers.Row) bool { return slices.Contains(ownPods, row.Name) }).Names()
	if len(own) > 0 {
		return nil, fmt.Errorf(
			"a Deployment cannot run %s: its own pods depend on that, so nothing would replace the last one. Use --static-pod, or add -%s to --controllers",
			text.Few(own),
			strings.Join(own, ",-"),
		)
	}
	objects, err := read("deployment/base/deployment.yaml", "deployment/base/budget.yaml")
	if err != nil {
		return nil, err
	}
	return objects, d.configure(objects[0], "spec", "template", "spec")
}

// configure edits the pod's spec, which is at path in obj.
func (d Daemon) configure(obj *Object, path ...string) error {
	var spec corev1.PodSpec
	fields, _, err := unstructured.NestedMap(obj.Object, path...)
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec)
	}
	if err != nil {
		return err
	}
	container := &spec.Containers[0]
	container.Command = append(
		slices.DeleteFunc(container.Command, func(arg string) bool { return strings.HasPrefix(arg, "--controllers=") }),
		d.Flags()...)
	if d.Image != "" {
		container.Image, container.ImagePullPolicy = d.Image, corev1.PullIfNotPresent
	}
	for i, m := range d.Stock.mounts() {
		name := fmt.Sprint("stock-file-", i)
		container.VolumeMounts = append(
			container.VolumeMounts,
			corev1.VolumeMount{Name: name, MountPath: m.inPod, ReadOnly: true},
		)
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
			HostPath: &corev1.HostPathVolumeSource{Path: m.onHost, Type: &m.kind},
		}})
	}
	address := net.ParseIP(stockpod.Command(container.Command).Value(stockflags.BindAddress, ""))
	if spec.HostNetwork && address != nil && !address.IsUnspecified() {
		for _, probe := range []*corev1.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
			probe.HTTPGet.Host = address.String()
		}
	}
	if fields, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&spec); err != nil {
		return err
	}
	return unstructured.SetNestedMap(obj.Object, fields, path...)
}
