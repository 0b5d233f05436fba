package podcontrol

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

// Victims returns the n active pods whose loss costs least. crowding counts the
// pods of the whole rollout on each node.
func Victims(pods []*podcache.Pod, n int, crowding map[string]int, now time.Time) []*podcache.Pod {
	active := slices.DeleteFunc(slices.Clone(pods), func(pod *podcache.Pod) bool { return !pod.Active() })
	slices.SortFunc(active, func(a, b *podcache.Pod) int {
		younger := func(aSince, bSince metav1.Time) int {
			if aSince.Equal(&bSince) {
				return 0
			}
			// Among pods of about one age the UID decides, so that the newest node is not always the one emptied.
			return cmp.Or(cmp.Compare(ageClass(aSince, now), ageClass(bSince, now)), cmp.Compare(a.UID, b.UID))
		}
		return cmp.Or(
			byStage(a, b),
			cmp.Compare(deletionCost(a), deletionCost(b)),
			cmp.Compare(crowding[b.NodeName], crowding[a.NodeName]),
			younger(readySince(a), readySince(b)),
			cmp.Compare(b.Restarts, a.Restarts),
			cmp.Compare(b.SidecarRestarts, a.SidecarRestarts),
			younger(a.CreationTimestamp, b.CreationTimestamp),
			cmp.Compare(a.UID, b.UID),
		)
	})
	return active[:n]
}

// ByProgress returns the pods with those first that have done least. It is for pods whose work would be lost.
func ByProgress(pods []*podcache.Pod) []*podcache.Pod {
	return slices.SortedFunc(slices.Values(pods), func(a, b *podcache.Pod) int {
		return cmp.Or(
			byStage(a, b),
			readySince(b).Compare(readySince(a).Time),
			cmp.Compare(b.Restarts, a.Restarts),
			cmp.Compare(b.SidecarRestarts, a.SidecarRestarts),
			b.CreationTimestamp.Compare(a.CreationTimestamp.Time),
			cmp.Compare(a.UID, b.UID),
		)
	})
}

func byStage(a, b *podcache.Pod) int {
	return cmp.Or(
		falseFirst(a.NodeName != "", b.NodeName != ""),
		cmp.Compare(phaseRank[a.Phase], phaseRank[b.Phase]),
		falseFirst(a.Ready, b.Ready),
	)
}

var phaseRank = map[corev1.PodPhase]int{corev1.PodPending: 0, corev1.PodUnknown: 1, corev1.PodRunning: 2}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

func deletionCost(pod *podcache.Pod) int {
	text, set := pod.Annotations[corev1.PodDeletionCost]
	if !set {
		return 0
	}
	cost, _ := strconv.Atoi(text) // the API server has checked it
	return cost
}

func readySince(pod *podcache.Pod) metav1.Time {
	if !pod.Ready {
		return metav1.Time{}
	}
	return pod.ReadyChanged
}

// ageClass grows by one each time that the age doubles. No time at all counts as youngest.
func ageClass(since metav1.Time, now time.Time) int {
	if since.IsZero() {
		return -1
	}
	return bits.Len64(uint64(max(now.Sub(since.Time), 0)))
}
