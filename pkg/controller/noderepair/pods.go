package noderepair

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reeve-k8s/reeve/pkg/apis/reeve/v1alpha1"
)

const safeToEvictAnnotation = "cluster-autoscaler.kubernetes.io/safe-to-evict"

func podName(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

// mustLeave is false for the pods that belong to the Node, or have finished.
func mustLeave(pod *corev1.Pod) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOfNoCopy(pod)
	return !mirror && (owner == nil || owner.Kind != "DaemonSet") && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// vanishesAtOnce reports whether an eviction would remove the object before a
// kubelet has stopped its containers.
func vanishesAtOnce(pod *corev1.Pod) bool {
	grace := pod.Spec.TerminationGracePeriodSeconds
	return grace != nil && *grace == 0
}

func budgetsOver(pod *corev1.Pod, budgets []*policyv1.PodDisruptionBudget) []*policyv1.PodDisruptionBudget {
	var over []*policyv1.PodDisruptionBudget
	for _, budget := range budgets {
		if budget.Namespace != pod.Namespace {
			continue
		}
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
			over = append(over, budget)
		}
	}
	return over
}

// forbidsAll tells a budget that is meant to allow nothing from one that is used up.
func forbidsAll(budget *policyv1.PodDisruptionBudget) bool {
	if most := budget.Spec.MaxUnavailable; most != nil {
		return strings.Trim(most.String(), "0%") == ""
	}
	return budget.Spec.MinAvailable != nil && budget.Spec.MinAvailable.String() == "100%"
}

// protection says how a pod's owner has asked that it never be disrupted.
func protection(pod *corev1.Pod, budgets []*policyv1.PodDisruptionBudget) string {
	if annotated(pod.Annotations, safeToEvictAnnotation) == no {
		return "is marked as not safe to evict"
	}
	for _, budget := range budgetsOver(pod, budgets) {
		if forbidsAll(budget) {
			return "is under budget " + budget.Name + ", which never allows a disruption"
		}
	}
	return ""
}

// blockage says why drain.blockOn covers a pod.
func blockage(pod *corev1.Pod, kinds []v1alpha1.PodKind) string {
	onDisk := func(volume corev1.Volume) bool {
		return volume.HostPath != nil || volume.EmptyDir != nil && volume.EmptyDir.Medium == corev1.StorageMediumDefault
	}
	for _, kind := range kinds {
		switch {
		case kind == v1alpha1.LocalStorage && slices.ContainsFunc(pod.Spec.Volumes, onDisk):
			return "has local storage"
		case kind == v1alpha1.UnownedPods && metav1.GetControllerOfNoCopy(pod) == nil:
			return "has no controller"
		case kind == v1alpha1.SystemPods && pod.Namespace == metav1.NamespaceSystem:
			return "is a system pod"
		}
	}
	return ""
}

// occupants are the pods that a Node must still lose.
type occupants struct {
	// all is those of the lists below together.
	all []*corev1.Pod
	// evictable have not been asked to go, and terminating have. unsafe cannot be asked: see vanishesAtOnce.
	evictable, terminating, unsafe []*corev1.Pod
	// protected and blocking describe pods that are not evicted, and hold the repair.
	protected, blocking []string
}

// defaultSilence is how long a kubelet must be silent to count as dead, if no rule says.
const defaultSilence = 10 * time.Minute

// honoursProtection outlasts a kubelet's silence for as long as the policy tolerates
// that, or a few missed heartbeats would end a protected pod.
func (s *step) honoursProtection() bool {
	if s.policy != nil && s.policy.Spec.ProtectedPods == v1alpha1.ProtectedPodsOverride {
		return false
	}
	ready := readiness(s.node)
	silence, matched := healthRules(s.spec.Settings.UnhealthyConditions).tolerance(ready)
	if !matched {
		silence = defaultSilence
	}
	return kubeletAlive(s.node) || s.clock.before(ready.LastTransitionTime.Add(silence))
}

func (s *step) occupants() occupants {
	var found occupants
	for _, pod := range s.pods {
		if !mustLeave(pod) {
			continue
		}
		alive, terminating := kubeletAlive(s.node), pod.DeletionTimestamp != nil
		protected, blocking := "", ""
		if !terminating || s.clock.before(pod.DeletionTimestamp.Time) {
			if blocking = blockage(pod, s.spec.Settings.Drain.BlockOn); s.honoursProtection() {
				protected = protection(pod, s.budgets)
			}
		}
		switch {
		case protected != "":
			found.protected = append(found.protected, podName(pod)+" "+protected)
		case terminating && !alive:
			continue // with no kubelet to confirm it, this is as far as a deletion gets
		case blocking != "":
			found.blocking = append(found.blocking, podName(pod)+" "+blocking)
		case terminating:
			found.terminating = append(found.terminating, pod)
		case !alive && vanishesAtOnce(pod):
			found.unsafe = append(found.unsafe, pod)
		default:
			found.evictable = append(found.evictable, pod)
		}
		found.all = append(found.all, pod)
	}
	return found
}

// veto says which pods hold the repair whatever the time.
func (o *occupants) veto() hold {
	switch {
	case len(o.protected) > 0:
		return holdf(reasonProtectedPod, "waiting for protected pods to end: %s", few(o.protected))
	case len(o.blocking) > 0:
		return holdf(reasonBlockingPod, "drain.blockOn waits for a person to delete pods: %s", few(o.blocking))
	}
	return hold{}
}

// refusal puts the answer to an eviction in words that stay the same while its cause does.
func refusal(err error, budgets []*policyv1.PodDisruptionBudget) string {
	const mostCharacters = 200 // a record holds one for each pod
	switch {
	case err == nil || apierrors.IsNotFound(err):
		return ""
	case len(budgets) == 1 && apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause):
		return "budget " + budgets[0].Name + " allows no disruption now"
	}
	return fmt.Sprintf("%.*s", mostCharacters, err.Error())
}
