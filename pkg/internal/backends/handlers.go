package backends

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/podcache"
	"github.com/reeve-k8s/reeve/staging/worker"
)

// repairDelay paces the repair of others' edits, so that a program that insists on its own costs little.
const repairDelay = time.Second

const (
	// turnoverDelay is for a pod that is arriving, or was leaving already.
	turnoverDelay = time.Second
	// deletionDelay is short, since the pod gets traffic meanwhile. A set deletes its pods together.
	deletionDelay = 200 * time.Millisecond
)

// Enqueue asks for a sync of a Service.
func (p *Publisher[T]) Enqueue(service cache.ObjectName) { p.queue.Add(service) }

// EnqueueServicesOf asks for a sync of each Service that pod is a backend of.
func (p *Publisher[T]) EnqueueServicesOf(pod *podcache.Pod) {
	p.enqueueServicesOf(pod, time.Time{}, 0)
}

func (p *Publisher[T]) enqueueServicesOf(pod *podcache.Pod, trigger time.Time, delay time.Duration) {
	if !Reachable(pod) {
		return
	}
	for _, service := range p.selectors.Matching(pod.Namespace, pod.Labels) {
		p.triggers.note(service, trigger)
		if p.config.BatchPeriod > 0 {
			p.queue.AddAfter(service, p.config.BatchPeriod)
		} else {
			p.queue.AddBatched(service, delay)
		}
	}
}

func (p *Publisher[T]) serviceChanged(change worker.Change[*corev1.Service]) {
	old, service := change.Old, change.New
	if old != nil && service != nil && sameService(old, service) {
		return
	}
	key := cache.MetaObjectToName(change.Versions()[0])
	if service != nil && (old == nil || old.UID != service.UID) {
		p.triggers.note(key, service.CreationTimestamp.Time)
	}
	p.queue.Add(key)
}

// sameService reports whether two versions of a Service publish alike.
func sameService(a, b *corev1.Service) bool {
	return a.UID == b.UID && a.DeletionTimestamp.Equal(b.DeletionTimestamp) && maps.Equal(a.Labels, b.Labels) &&
		SharedByCapacity(a) == SharedByCapacity(b) && equality.Semantic.DeepEqual(&a.Spec, &b.Spec)
}

func (p *Publisher[T]) podChanged(change worker.Change[*podcache.Pod]) {
	old, pod := change.Old, change.New
	// Every Service is synced at the start, so replayed pods need no look-up.
	if change.Replayed || old != nil && pod != nil && sameBackend(old, pod) {
		return
	}
	if pod != nil {
		var trigger time.Time
		if old == nil || pod.ReadyChanged.After(old.ReadyChanged.Time) {
			trigger = pod.ReadyChanged.Time
		}
		p.enqueueServicesOf(pod, trigger, batchDelay(old, pod))
	}
	if old != nil && (pod == nil || !Reachable(pod) || !maps.Equal(old.Labels, pod.Labels)) {
		p.enqueueServicesOf(old, time.Time{}, batchDelay(old, pod))
	}
}

// LongestDelay is the most that a change waits for its sync, unless there is a backlog.
func LongestDelay(batchPeriod time.Duration) time.Duration {
	return max(batchPeriod, repairDelay, turnoverDelay, deletionDelay)
}

// batchDelay says how long a pod's change may wait for its siblings' in a burst.
func batchDelay(old, pod *podcache.Pod) time.Duration {
	switch {
	case old == nil || !Reachable(old) || old.DeletionTimestamp != nil:
		return turnoverDelay
	case pod != nil && pod.DeletionTimestamp != nil:
		return deletionDelay
	default:
		return 0
	}
}

// sameBackend reports whether no Service can tell two versions of a pod apart. Ports and host names cannot change.
func sameBackend(a, b *podcache.Pod) bool {
	return a.UID == b.UID && a.Ready == b.Ready && a.Terminal() == b.Terminal() && a.NodeName == b.NodeName &&
		(a.DeletionTimestamp == nil) == (b.DeletionTimestamp == nil) && slices.Equal(a.IPs, b.IPs) && maps.Equal(a.Labels, b.Labels)
}

func (p *Publisher[T]) publishedChanged(change worker.Change[T]) {
	var none T
	var services []cache.ObjectName
	for _, obj := range change.Versions() {
		if service, ours := p.sink.ServiceOf(obj); ours {
			services = append(services, service)
		}
	}
	for _, service := range slices.Compact(services) {
		if change.Replayed {
			p.queue.Add(service) // which may have gone while nobody led
			continue
		}
		// People restore or write such objects before their Service.
		if owner, _ := index.Get(p.config.Services, service); SelectsPods(owner) {
			if change.New == none {
				p.deleted.Store(service, struct{}{})
			}
			p.queue.AddAfter(service, max(repairDelay, p.config.BatchPeriod))
		}
	}
}
