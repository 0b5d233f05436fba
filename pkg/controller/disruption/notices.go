package disruption

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/pkg/internal/notice"
	"github.com/reeve-k8s/reeve/pkg/internal/podwrite"
	"github.com/reeve-k8s/reeve/staging/index"
)

const (
	noPodsReason            = "NoPods"
	calculationFailedReason = "CalculateExpectedPodCountFailed"
)

func about(budget *policyv1.PodDisruptionBudget) *corev1.ObjectReference {
	return notice.About(policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"), budget)
}

func noticesFor(o observed) []notice.Notice {
	switch {
	case len(o.pods) == 0:
		return []notice.Notice{{Type: corev1.EventTypeNormal, Reason: noPodsReason, Message: "The selector matches no pod"}}
	case len(o.owners.unmanaged) > 0:
		return []notice.Notice{notice.Warning("UnmanagedPods", fmt.Sprintf(
			"Pods with no controller count as healthy but not as expected, so the budget may allow too much: %s. "+
				"A whole number in minAvailable counts them right", someOf(o.owners.unmanaged)))}
	default:
		return nil
	}
}

func (c *Controller) warnOfOverlap(_ context.Context, key cache.ObjectName) error {
	pod, found := index.Get(c.config.Pods, key)
	if !found {
		return nil
	}
	var names []string
	for _, budget := range c.selectors.Matching(pod.Namespace, pod.Labels) {
		names = append(names, budget.Name)
	}
	if slices.Sort(names); len(names) > 1 {
		c.config.Recorder.Eventf(podwrite.About(pod), corev1.EventTypeWarning, "MultiplePodDisruptionBudgets",
			"The API server refuses to evict a pod that several budgets cover: %s", someOf(names))
	}
	return nil
}

// someOf lists the first few names.
func someOf(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
