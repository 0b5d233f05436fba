package why

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/pkg/controller/endpointslice"
)

const (
	// syncTime is what the controller gets for its write, after its batching.
	syncTime = time.Second
	// mostRereads is how many Services a sweep reads again one by one. For more, listing everything is quicker.
	mostRereads = 20
)

// mismatch is how a Service's EndpointSlices differ from its pods. It has the pods' names by UID.
type mismatch struct {
	// unlisted serve, and are not listed as ready. For surplus it is the other way round.
	unlisted, surplus map[types.UID]string
}

func (m mismatch) isEmpty() bool { return len(m.unlisted)+len(m.surplus) == 0 }

// staleSlices reports the pods that a Service's slices still have wrong after the controller's batching. A pod that
// is gone leaves no timestamp, and pods and slices are not read at one instant, so it waits and reads both again.
func (q *inquiry) staleSlices(service *corev1.Service) []Cause {
	first, err := q.mismatchOf(service)
	if err == nil && first.isEmpty() {
		return nil
	}
	return q.once(memoKey{"stale slices", keyOf(service)}, Cause{}, func() Cause {
		var second mismatch
		if err == nil {
			second, err = q.afterBatching(service).mismatchOf(service)
		}
		if err != nil {
			return Cause{}.from(unseen("whether its EndpointSlices are current", err))
		}
		var parts []string
		if names := inBoth(first.unlisted, second.unlisted); len(names) > 0 {
			parts = append(parts, "lack "+text.Count(len(names), "ready pod")+" ("+text.Few(names)+")")
		}
		if names := inBoth(first.surplus, second.surplus); len(names) > 0 {
			parts = append(parts, "list "+text.Count(len(names), "pod")+" that should get no traffic ("+text.Few(names)+")")
		}
		if len(parts) == 0 {
			return Cause{}
		}
		return Cause{}.from(because(reasonStale, "its EndpointSlices %s", strings.Join(parts, ", and ")).
			from(q.sliceComplaint(service)))
	}).Causes
}

func (q *inquiry) sliceComplaint(service *corev1.Service) Cause {
	return q.complaint(service, controllers.EndpointSlice, "FailedToUpdateEndpointSlices")
}

func (q *inquiry) mismatchOf(service *corev1.Service) (mismatch, error) {
	published, selected, err := q.slicesAndPods(service)
	if err != nil {
		return mismatch{}, err
	}
	m := mismatch{unlisted: map[types.UID]string{}, surplus: endpointslice.Listed(service, published)}
	for i, compact := range q.compact(selected) {
		pod := selected[i]
		switch _, listed := m.surplus[pod.UID]; {
		case endpointslice.Explain(service, compact, true) != endpointslice.Serving:
		case listed:
			delete(m.surplus, pod.UID)
		case q.servesFromItsNode(service, compact):
			m.unlisted[pod.UID] = pod.Name
		}
	}
	return m, nil
}

// afterBatching returns an inquiry that has read nothing from before the controller's batching ended.
// A sweep has listed all pods and slices before it judges any, so it waits only once.
func (q *inquiry) afterBatching(service *corev1.Service) *inquiry {
	key := keyOf(service)
	if pods.swept(q, service.Namespace) {
		key = cache.ObjectName{}
	}
	later, _ := remember(q, memoKey{"after batching", key}, func() (*inquiry, error) {
		select {
		case <-q.ctx.Done(): // the next read reports it
		case <-time.After(endpointslice.LongestDelay(q.duration("endpointslice-updates-batch-period")) + syncTime):
		}
		return newInquiry(q.ctx, q.Cluster), nil
	})
	if q.rereads++; q.rereads > mostRereads {
		later.sweeping, later.scope = q.sweeping, q.scope
	}
	return later
}

func inBoth(first, second map[types.UID]string) (names []string) {
	for uid, name := range first {
		if _, still := second[uid]; still {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
