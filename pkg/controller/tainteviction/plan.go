package tainteviction

import (
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

// forever is the most seconds that a Duration holds.
const forever = int64(math.MaxInt64 / time.Second)

// countdown is when one pod must go. The zero value means never.
type countdown struct {
	pod types.UID
	due time.Time
}

// plan returns the pod's countdown, given the one that has been running. It
// starts when pod and taint are first seen together, and not at the taint's
// timeAdded, by which a takeover could evict in bulk.
func plan(pod *podcache.Pod, taints []corev1.Taint, running countdown, now time.Time) countdown {
	seconds, tolerated := toleration(pod.Tolerations, taints)
	switch started := running.pod == pod.UID; {
	case leaving(pod) || tolerated && seconds == forever:
		return countdown{}
	case started && (tolerated || running.due.Before(now)):
		// As in stock, other seconds neither shorten nor lengthen it.
		return running
	default:
		return countdown{pod: pod.UID, due: now.Add(time.Duration(seconds) * time.Second)}
	}
}

// leaving reports whether an eviction would add nothing to what has been done.
func leaving(pod *podcache.Pod) bool {
	return pod.DeletionTimestamp != nil && pod.DisruptionTarget != nil
}

// toleration returns for how long all the taints are tolerated. Of several
// tolerations that match one taint, the first counts.
func toleration(tolerations []corev1.Toleration, taints []corev1.Taint) (seconds int64, tolerated bool) {
	// A pod has Lt or Gt only where the API server allows them.
	const withComparisons = true
	seconds = forever
	for _, taint := range taints {
		i := slices.IndexFunc(tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Logger{}, &taint, withComparisons) })
		if i < 0 {
			return 0, false
		}
		if limit := tolerations[i].TolerationSeconds; limit != nil {
			seconds = min(seconds, max(*limit, 0))
		}
	}
	return seconds, true
}

// noExecuteTaints takes nil for a Node that does not exist.
func noExecuteTaints(node *corev1.Node) []corev1.Taint {
	if node == nil {
		return nil
	}
	var taints []corev1.Taint
	for _, taint := range node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectNoExecute {
			taints = append(taints, taint)
		}
	}
	return taints
}

func sameTaints(a, b []corev1.Taint) bool { return equality.Semantic.DeepEqual(a, b) }
