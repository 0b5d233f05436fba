package why

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
)

func statusesOf(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// containerFaults has a cause for each container of which the kubelet reports one.
func (q *inquiry) containerFaults(pod *corev1.Pod) (causes []Cause) {
	for _, status := range statusesOf(pod) {
		exit, waiting := status.State.Terminated, status.State.Waiting
		switch {
		case status.Ready:
		case waiting != nil && waiting.Reason == "CrashLoopBackOff" && status.LastTerminationState.Terminated != nil:
			causes = append(causes, q.exit(pod, status.Name, status.LastTerminationState.Terminated, " --previous"))
		case waiting != nil && waiting.Message != "":
			causes = append(causes, q.cannotStart(pod, status.Name, waiting)...)
		case exit != nil && exit.ExitCode != 0:
			causes = append(causes, q.exit(pod, status.Name, exit, ""))
		case status.State.Running != nil:
			// Between two crashes a container runs, and is not ready yet.
			if last := status.LastTerminationState.Terminated; last != nil && q.now().Sub(last.FinishedAt.Time) < startingTime {
				causes = append(causes, q.exit(pod, status.Name, last, " --previous"))
			} else {
				causes = append(causes, q.failingProbe(pod, status.Name, "Readiness", "Startup")...)
			}
		}
	}
	return causes
}

func containerOf(pod *corev1.Pod, name string) corev1.Container {
	all := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	if i := slices.IndexFunc(all, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		return all[i]
	}
	return corev1.Container{}
}

func (q *inquiry) exit(pod *corev1.Pod, name string, exit *corev1.ContainerStateTerminated, previous string) Cause {
	w, container := workloadOf(pod), containerOf(pod, name)
	limit := container.Resources.Limits.Memory().DeepCopy()
	switch {
	case exit.Reason == "OOMKilled" && limit.IsZero():
		return because("OOMKilled", "container %s of %s was OOMKilled, and has no memory limit of its own", name, w).shared().
			try("%s", q.change(w, "set resources", "-c "+text.Word(name)+" --requests=memory=SIZE"))
	case exit.Reason == "OOMKilled":
		twice := limit.DeepCopy()
		twice.Add(limit)
		return because("OOMKilled", "container %s of %s was OOMKilled, at its memory limit of %s", name, w, &limit).shared().
			try("%s", q.change(w, "set resources", "-c "+text.Word(name)+" --limits=memory="+twice.String()))
	}
	cause := because("Exited", "container %s of %s exited with code %d", name, w, exit.ExitCode).shared().
		try("kubectl -n %s logs %s -c %s%s", pod.Namespace, pod.Name, text.Word(name), previous)
	if exit.Reason != "" && exit.Reason != "Error" {
		cause.Message += " (" + detail(exit.Reason, strings.TrimSpace(exit.Message)) + ")"
	}
	if container.LivenessProbe != nil || container.StartupProbe != nil {
		return cause.from(q.failingProbe(pod, name, "Liveness", "Startup")...)
	}
	return cause
}

// failingProbe goes by the kubelet's newest event about one of these probes of a container.
func (q *inquiry) failingProbe(pod *corev1.Pod, container string, probes ...string) []Cause {
	event, err := q.lastWarningWhere(pod, func(e *corev1.Event) bool {
		probe, _, _ := strings.Cut(e.Message, " probe ")
		return e.Reason == "Unhealthy" && slices.Contains(probes, probe) &&
			strings.HasSuffix(e.InvolvedObject.FieldPath, "{"+container+"}")
	})
	if err != nil {
		return []Cause{unseen("its events", err)}
	} else if event == nil {
		return nil
	}
	probe, _, _ := strings.Cut(event.Message, " probe ")
	w := workloadOf(pod)
	return []Cause{
		because(
			"ProbeFails",
			"the kubelet said of container %s, %s ago: %s",
			container,
			text.Span(lastSeen(event), q.now()),
			strings.TrimSpace(event.Message),
		).
			titled("container %s of %s fails its %s probe", container, w, strings.ToLower(probe)).
			try("%s  # if the probe is wrong, and not the program", q.change(w, "edit", "")),
	}
}

func (q *inquiry) cannotStart(pod *corev1.Pod, name string, waiting *corev1.ContainerStateWaiting) []Cause {
	w := workloadOf(pod)
	if slices.Contains(
		[]string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"},
		waiting.Reason,
	) {
		image, setImage := containerOf(pod, name).Image, q.change(w, "set image", text.Word(name)+"=IMAGE")
		return []Cause{
			because(
				"ImageMissing",
				"image %s cannot be pulled: %s",
				image,
				waiting.Message,
			).titled("image %s cannot be pulled", image).
				try("%s  # unless the registry or its credentials are at fault", setImage),
		}
	}
	if missing := missingInput(pod, waiting.Message); missing != nil {
		return missing
	}
	return []Cause{
		because(
			waiting.Reason,
			"container %s cannot start: %s",
			name,
			waiting.Message,
		).titled("container %s of %s cannot start (%s)", name, w, waiting.Reason),
	}
}

// The kubelet's words for a variable or a volume that lacks its source. They spare us any right to Secrets.
var (
	sourceMissing    = regexp.MustCompile(`\b(secret|configmap) "([a-z0-9.-]+)" not found`)
	variableKeyLacks = regexp.MustCompile(`couldn't find key ([\w.-]+) in (Secret|ConfigMap) [a-z0-9-]+/([a-z0-9.-]+)`)
	volumeKeyLacks   = regexp.MustCompile(
		`for volume "([a-z0-9-]+)" : .*references non-existent (secret|config) key: ([\w.-]+)`,
	)
)

// input is a Secret or a ConfigMap that a pod needs, with the keys that it names.
type input struct {
	kind, name string
	// volume is empty for a variable.
	volume string
	keys   []string
}

// missingInput returns nil unless the kubelet's message is about a Secret, a ConfigMap or a key that is missing.
func missingInput(pod *corev1.Pod, message string) []Cause {
	if m := sourceMissing.FindStringSubmatch(message); m != nil {
		return []Cause{absentInput(pod, map[string]string{"secret": "Secret", "configmap": "ConfigMap"}[m[1]], m[2])}
	} else if m := variableKeyLacks.FindStringSubmatch(message); m != nil {
		return []Cause{absentKey(pod.Namespace, m[2], m[3], m[1])}
	} else if m := volumeKeyLacks.FindStringSubmatch(message); m != nil {
		for _, in := range inputsOf(pod) {
			if in.volume == m[1] && strings.HasPrefix(strings.ToLower(in.kind), m[2]) && slices.Contains(in.keys, m[3]) {
				return []Cause{absentKey(pod.Namespace, in.kind, in.name, m[3])}
			}
		}
	}
	return nil
}

func absentInput(pod *corev1.Pod, kind, name string) Cause {
	keys := sets.New[string]()
	for _, in := range inputsOf(pod) {
		if in.kind == kind && in.name == name {
			keys.Insert(in.keys...)
		}
	}
	if len(keys) == 0 {
		keys.Insert("KEY")
	}
	noun := map[string]string{"Secret": "secret generic", "ConfigMap": "configmap"}[kind]
	create := []string{kubectlIn(pod.Namespace), "create", noun, name}
	for _, key := range sets.List(keys) {
		create = append(create, text.Word("--from-literal="+key+"=VALUE"))
	}
	return because(kind+"Missing", "%s %s/%s does not exist", kind, pod.Namespace, name).shared().
		try("%s", strings.Join(create, " "))
}

func absentKey(namespace, kind, name, key string) Cause {
	field := map[string]string{"Secret": "stringData", "ConfigMap": "data"}[kind]
	return because("KeyMissing", "%s %s/%s has no key %s", kind, namespace, name, key).shared().
		try(`%s patch %s/%s -p '{"%s":{"%s":"VALUE"}}'`, kubectlIn(namespace), strings.ToLower(kind), name, field, key)
}

func inputsOf(pod *corev1.Pod) (inputs []input) {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, variable := range container.Env {
			switch from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{}); {
			case from.SecretKeyRef != nil:
				inputs = append(inputs, input{kind: "Secret", name: from.SecretKeyRef.Name, keys: []string{from.SecretKeyRef.Key}})
			case from.ConfigMapKeyRef != nil:
				inputs = append(
					inputs,
					input{kind: "ConfigMap", name: from.ConfigMapKeyRef.Name, keys: []string{from.ConfigMapKeyRef.Key}},
				)
			}
		}
	}
	for _, volume := range pod.Spec.Volumes {
		inputs = append(inputs, volumeInputs(volume)...)
	}
	return inputs
}

func volumeInputs(volume corev1.Volume) (inputs []input) {
	add := func(kind, name string, items []corev1.KeyToPath) {
		in := input{kind: kind, name: name, volume: volume.Name}
		for _, item := range items {
			in.keys = append(in.keys, item.Key)
		}
		inputs = append(inputs, in)
	}
	if volume.Secret != nil {
		add("Secret", volume.Secret.SecretName, volume.Secret.Items)
	} else if volume.ConfigMap != nil {
		add("ConfigMap", volume.ConfigMap.Name, volume.ConfigMap.Items)
	}
	for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if source.Secret != nil {
			add("Secret", source.Secret.Name, source.Secret.Items)
		} else if source.ConfigMap != nil {
			add("ConfigMap", source.ConfigMap.Name, source.ConfigMap.Items)
		}
	}
	return inputs
}
