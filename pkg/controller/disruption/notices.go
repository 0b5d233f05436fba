package disruption

import (
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

const (
	noPodsReason            = "NoPods"
	calculationFailedReason = "CalculateExpectedPodCountFailed"
)

// notice is a lasting state of a budget that deserves an event. The zero value is none.
type notice struct {
	eventType, reason, message string
}

func warning(reason, message string) notice {
	return notice{eventType: corev1.EventTypeWarning, reason: reason, message: message}
}

func noticeFor(o observed) notice {
	switch {
	case len(o.pods) == 0:
		return notice{eventType: corev1.EventTypeNormal, reason: noPodsReason, message: "The selector matches no pod"}
	case len(o.owners.unmanaged) > 0:
		return warning("UnmanagedPods", fmt.Sprintf(
			"Pods with no controller count as healthy but not as expected, so the budget may allow too much: %s. "+
				"A whole number in minAvailable counts them right", someOf(o.owners.unmanaged)))
	default:
		return notice{}
	}
}

// someOf lists the first few names.
func someOf(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// notices emits an event when a budget's notice changes, and not on each sync.
type notices struct {
	recorder record.EventRecorder

	mu   sync.Mutex
	last map[cache.ObjectName]shownNotice
}

type shownNotice struct {
	budget types.UID
	notice notice
}

func newNotices(recorder record.EventRecorder) *notices {
	return &notices{recorder: recorder, last: map[cache.ObjectName]shownNotice{}}
}

// show emits current if it is news. A budget that is first met with its status
// already right has been told by the previous leader, so a takeover is silent.
func (n *notices) show(budget *policyv1.PodDisruptionBudget, current notice, statusChanged bool) {
	key, next := cache.MetaObjectToName(budget), shownNotice{budget: budget.UID, notice: current}
	n.mu.Lock()
	last, met := n.last[key]
	n.last[key] = next
	n.mu.Unlock()
	if current != (notice{}) && last != next && (met || statusChanged) {
		n.recorder.Event(budget, current.eventType, current.reason, current.message)
	}
}

func (n *notices) forget(key cache.ObjectName) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.last, key)
}

func (n *notices) notDeleted(budget *policyv1.PodDisruptionBudget, pods []*podcache.Pod) {
	for _, pod := range pods {
		n.recorder.Eventf(pod.Reference(), corev1.EventTypeWarning, "NotDeleted",
			"Budget %s granted this pod's eviction more than %s ago, but the pod was not deleted", budget.Name, evictionTimeout)
	}
}
