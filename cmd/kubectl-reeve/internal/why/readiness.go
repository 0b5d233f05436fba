package why

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// ailment says what is wrong with a pod that is not serving.
func ailment(pod *corev1.Pod, now time.Time) Cause {
	name := nameOf(pod)
	since := cmp.Or(podCondition(pod, corev1.PodReady).LastTransitionTime, pod.CreationTimestamp).Time
	switch {
	case pod.DeletionTimestamp != nil:
		return termination(pod, now)
	case pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		return because("PodFinished", "pod %s has finished (%s)", name, detail(string(pod.Status.Phase), pod.Status.Reason, pod.Status.Message)).about(name)
	case pod.Spec.NodeName == "":
		scheduled := podCondition(pod, corev1.PodScheduled)
		return because("PodUnscheduled", "pod %s has had no node for %s (%s)", name, text.Span(since, now),
			cmp.Or(detail(scheduled.Reason, scheduled.Message), "no scheduler has answered")).about(name)
	}
	words, look := unreadiness(pod)
	return because("PodUnready", "pod %s has been unready for %s (%s)", name, text.Span(since, now), words).
		about(name).try("kubectl -n %s %s", pod.Namespace, look)
}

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

// termination says what a pod that is being deleted waits for.
func termination(pod *corev1.Pod, now time.Time) Cause {
	name := nameOf(pod)
	if !isOverdue(pod, now) {
		return because("PodTerminating", "pod %s is terminating, and has %s left", name, text.Span(now, pod.DeletionTimestamp.Time)).about(name)
	}
	late := text.Span(pod.DeletionTimestamp.Time, now)
	if len(pod.Finalizers) > 0 {
		return because("PodOverdue", "pod %s should have gone %s ago, and waits for finalizer %s", name, late, text.Few(pod.Finalizers)).about(name)
	}
	return because("PodOverdue", "pod %s should have gone %s ago, and the kubelet on %s has not confirmed its end", name, late, pod.Spec.NodeName).
		about(name).try("kubectl describe node %s", pod.Spec.NodeName)
}

// ailments is ailment for each pod that is not serving.
func ailments(pods []*corev1.Pod, now time.Time) []Cause {
	var causes []Cause
	for _, pod := range pods {
		if !isServing(pod) {
			causes = append(causes, ailment(pod, now))
		}
	}
	return causes
}

// podsAre returns "pod a is" or "pods a and b are", with these verbs.
func podsAre(pods []*corev1.Pod, one, many string) string {
	if len(pods) == 1 {
		return "pod " + nameOf(pods[0]) + " " + one
	}
	return "pods " + text.Few(namesOf(pods)) + " " + many
}
