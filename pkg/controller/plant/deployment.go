package plant

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	plantv1 "github.com/reeve-k8s/reeve/pkg/apis/plant/v1"
	"github.com/reeve-k8s/reeve/pkg/internal/children"
)

// blueprint is what a Plant wants of its children. Its edit methods are pure.
type blueprint struct {
	name string
	spec *plantv1.PlantSpec
	// applied is all that the Plant has given them, or is about to.
	applied plantv1.Applied
}

// labels never change: they are in each Deployment's immutable selector.
func (b blueprint) labels() labels.Set {
	return labels.Set{"operator.fhivemind.io/managed-by": "plant-operator", "operator.fhivemind.io/owner-name": b.name}
}

// optionalField is a field of the container or the pod that is the Plant's, whole, while it is set.
type optionalField struct {
	name  string
	isSet func(*plantv1.PlantSpec) bool
	// copy clears the field if the spec lacks it.
	copy func(*plantv1.PlantSpec, *corev1.PodSpec, *corev1.Container)
}

var optionalFields = func() []optionalField {
	type (
		spec      = *plantv1.PlantSpec
		pod       = *corev1.PodSpec
		container = *corev1.Container
	)
	return []optionalField{
		{"envFrom", func(s spec) bool { return len(s.EnvFrom) > 0 }, func(s spec, _ pod, c container) { c.EnvFrom = s.EnvFrom }},
		{"command", func(s spec) bool { return len(s.Command) > 0 }, func(s spec, _ pod, c container) { c.Command = s.Command }},
		{"args", func(s spec) bool { return len(s.Args) > 0 }, func(s spec, _ pod, c container) { c.Args = s.Args }},
		{"resources", func(s spec) bool { return s.Resources != nil }, func(s spec, _ pod, c container) {
			c.Resources = ptr.Deref(s.Resources, corev1.ResourceRequirements{})
		}},
		{"readinessProbe", func(s spec) bool { return s.ReadinessProbe != nil }, func(s spec, _ pod, c container) { c.ReadinessProbe = s.ReadinessProbe }},
		{"livenessProbe", func(s spec) bool { return s.LivenessProbe != nil }, func(s spec, _ pod, c container) { c.LivenessProbe = s.LivenessProbe }},
		{"startupProbe", func(s spec) bool { return s.StartupProbe != nil }, func(s spec, _ pod, c container) { c.StartupProbe = s.StartupProbe }},
		{"securityContext", func(s spec) bool { return s.SecurityContext != nil }, func(s spec, _ pod, c container) { c.SecurityContext = s.SecurityContext }},
		{"imagePullSecrets", func(s spec) bool { return len(s.ImagePullSecrets) > 0 }, func(s spec, p pod, _ container) { p.ImagePullSecrets = s.ImagePullSecrets }},
		{"serviceAccountName", func(s spec) bool { return s.ServiceAccountName != "" }, func(s spec, p pod, _ container) {
			// The API server would restore a cleared name from its old alias.
			p.ServiceAccountName, p.DeprecatedServiceAccount = string(s.ServiceAccountName), string(s.ServiceAccountName)
		}},
	}
}()

func (b blueprint) editDeployment(deployment *appsv1.Deployment, autoscaled bool) {
	spec := &deployment.Spec
	if !autoscaled {
		spec.Replicas = new(b.spec.Replicas)
	}
	if spec.Selector == nil {
		spec.Selector = &metav1.LabelSelector{}
	}
	spec.Selector.MatchLabels = labels.Merge(spec.Selector.MatchLabels, b.labels())
	spec.Template.Labels = labels.Merge(spec.Template.Labels, b.labels())

	pod := &spec.Template.Spec
	container := children.Item(&pod.Containers, func(c corev1.Container) bool { return c.Name == b.name })
	container.Name, container.Image, container.ImagePullPolicy = b.name, b.spec.Image, corev1.PullIfNotPresent
	container.Env = mergeEnv(container.Env, b.spec.Env, b.applied.Env)
	for _, field := range optionalFields {
		if slices.Contains(b.applied.Fields, field.name) {
			field.copy(b.spec, pod, container)
		}
	}

	isTCP := func(p corev1.ContainerPort) bool { return p.Protocol == corev1.ProtocolTCP }
	port := children.Item(&container.Ports,
		func(p corev1.ContainerPort) bool { return isTCP(p) && p.ContainerPort == b.spec.ContainerPort },
		func(p corev1.ContainerPort) bool {
			return isTCP(p) && slices.Contains(b.applied.Ports, p.ContainerPort)
		},
		func(p corev1.ContainerPort) bool { return p.Name == "" })
	port.ContainerPort, port.Protocol = b.spec.ContainerPort, corev1.ProtocolTCP
}

// mergeEnv puts the wanted variables, in their order, into the places that the
// Plant's variables hold in live. Others' variables keep their places.
func mergeEnv(live, wanted []corev1.EnvVar, ours []string) []corev1.EnvVar {
	var merged []corev1.EnvVar
	for _, variable := range live {
		if _, isOurs := slices.BinarySearch(ours, variable.Name); !isOurs {
			merged = append(merged, variable)
		} else if len(wanted) > 0 {
			merged, wanted = append(merged, wanted[0]), wanted[1:]
		}
	}
	return append(merged, wanted...)
}

// judgeDeployment is ready only when every pod is of the current template, so
// that old pods cannot vouch for a broken new image.
func judgeDeployment(deployment *appsv1.Deployment) verdict {
	status, wanted := deployment.Status, ptr.Deref(deployment.Spec.Replicas, 1)
	if status.ObservedGeneration < deployment.Generation {
		return waiting("the Deployment's controller has yet to see its latest change")
	}
	for _, condition := range status.Conditions {
		stuck := condition.Type == appsv1.DeploymentProgressing && condition.Reason == "ProgressDeadlineExceeded"
		if stuck || condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			return failed(plantv1.ReasonRolloutFailed, fmt.Sprintf("the Deployment reports %s: %s", condition.Reason, condition.Message))
		}
	}
	if status.Replicas != wanted || status.UpdatedReplicas != wanted || status.AvailableReplicas != wanted {
		return waiting(fmt.Sprintf("the Deployment wants %d pods and has %d, of which %d are up to date and %d available",
			wanted, status.Replicas, status.UpdatedReplicas, status.AvailableReplicas))
	}
	return ready
}
