package why

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
)

// podCondition returns the zero value for a condition that is absent.
func podCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return pod.Status.Conditions[i]
	}
	return corev1.PodCondition{}
}

func isReady(pod *corev1.Pod) bool {
	return podCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// isServing is false for a ready pod that is on its way out.
func isServing(pod *corev1.Pod) bool { return isReady(pod) && pod.DeletionTimestamp == nil }

// symptom says how a pod that is not serving stands.
func symptom(pod *corev1.Pod, now time.Time) Cause {
	name := nameOf(pod)
	since := cmp.Or(podCondition(pod, corev1.PodReady).LastTransitionTime, pod.CreationTimestamp).Time
	switch {
	case pod.DeletionTimestamp != nil:
		return termination(pod, now)
	case isFinished(pod):
		return because(
			"PodFinished",
			"pod %s has finished (%s)",
			name,
			detail(string(pod.Status.Phase), pod.Status.Reason, pod.Status.Message),
		).about(name).
			titled("pods of %s have finished (%s)", workloadOf(pod), detail(string(pod.Status.Phase), pod.Status.Reason))
	case pod.Spec.NodeName == "":
		scheduled := podCondition(pod, corev1.PodScheduled)
		words := cmp.Or(
			detail(scheduled.Reason, afterthoughts.ReplaceAllString(scheduled.Message, "")),
			"no scheduler has answered",
		)
		return because(
			"PodUnscheduled",
			"pod %s has had no node for %s (%s)",
			name,
			text.Span(since, now),
			words,
		).about(name).
			titled("pods get no node (%s)", words)
	}
	words, look := unreadiness(pod)
	cause := because("PodUnready", "pod %s has been unready for %s (%s)", name, text.Span(since, now), words).
		about(name).try("kubectl -n %s %s", pod.Namespace, look)
	if now.Sub(pod.CreationTimestamp.Time) < startingTime {
		return cause.titled("pods are starting").asMinor()
	}
	return cause.titled("%s is not ready (%s)", workloadOf(pod), words)
}

// afterthoughts end the scheduler's message, and say what else has not helped.
var afterthoughts = regexp.MustCompile(`\.? (no new claims to deallocate|preemption: ).*`)

// startingTime is for how long a new pod that shows no fault is taken to be starting.
const startingTime = time.Minute

// unreadiness finds the first container at fault, and the command that says more.
func unreadiness(pod *corev1.Pod) (words, look string) {
	describe := "describe pod " + pod.Name
	for i, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		logs := fmt.Sprintf("logs %s -c %s", pod.Name, text.Word(container.Name))
		switch state := container.State; {
		case container.Ready:
		case state.Waiting != nil && state.Waiting.Reason == "CrashLoopBackOff":
			return state.Waiting.Reason, logs + " --previous"
		case state.Waiting != nil:
			return cmp.Or(state.Waiting.Reason, "waiting"), describe
		case state.Terminated != nil:
			return fmt.Sprintf("container %s exited with code %d", container.Name, state.Terminated.ExitCode), logs
		case i < len(pod.Status.InitContainerStatuses):
			return fmt.Sprintf("init container %s is still running", container.Name), logs
		default:
			return fmt.Sprintf("container %s runs, and does not pass its probes", container.Name), describe
		}
	}
	ready := podCondition(pod, corev1.PodReady)
	return cmp.Or(detail(ready.Reason, ready.Message), "no word from the kubelet on "+pod.Spec.NodeName), describe
}

func isOverdue(obj metav1.Object, now time.Time) bool {
	return obj.GetDeletionTimestamp() != nil && now.After(obj.GetDeletionTimestamp().Time)
}

// termination says how far the deletion of a pod is.
func termination(pod *corev1.Pod, now time.Time) Cause {
	name := nameOf(pod)
	if !isOverdue(pod, now) {
		return because(
			"PodTerminating",
			"pod %s is terminating, and has %s left",
			name,
			text.Span(now, pod.DeletionTimestamp.Time),
		).about(name).
			titled("pods are terminating, within their grace period").
			asMinor()
	}
	late := text.Span(pod.DeletionTimestamp.Time, now)
	if !awaitsKubelet(pod) {
		return because("PodOverdue", "pod %s should have gone %s ago", name, late).about(name)
	}
	return because(
		"PodOverdue",
		"pod %s should have gone %s ago, and the kubelet on %s has not confirmed its end",
		name,
		late,
		pod.Spec.NodeName,
	).
		about(name).
		titled("the kubelet on %s does not finish deleting pods", pod.Spec.NodeName).
		try("kubectl describe node %s", pod.Spec.NodeName)
}

// awaitsKubelet reports whether a deleted pod has yet to be stopped. The kubelet confirms that with a grace period of 0.
func awaitsKubelet(pod *corev1.Pod) bool {
	return pod.Spec.NodeName != "" && !ptr.Equal(pod.DeletionGracePeriodSeconds, new(int64(0)))
}

func isFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// podsAre returns "pod a is" or "pods a and b are", with these verbs.
func podsAre(pods []*corev1.Pod, one, many string) string {
	if len(pods) == 1 {
		return "pod " + nameOf(pods[0]) + " " + one
	}
	return "pods " + text.Few(namesOf(pods)) + " " + many
}
