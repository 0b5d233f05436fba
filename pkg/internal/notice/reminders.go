package notice

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/reeve-k8s/reeve/staging/worker"
)

const (
	// remindAfter is well within the hour for which the API server keeps an event.
	remindAfter = 25 * time.Minute
	// inheritedAfter keeps a takeover silent, and still reports what began while nobody led.
	inheritedAfter = 2 * time.Minute
)

// Normal returns a notice of type Normal.
func Normal(reason, message string) Notice {
	return Notice{Type: corev1.EventTypeNormal, Reason: reason, Message: message}
}

// Addressed is a notice with the object that it is about.
type Addressed struct {
	Notice
	Object corev1.ObjectReference
}

// To addresses the notice.
func (n Notice) To(object *corev1.ObjectReference) Addressed {
	addressed := Addressed{Notice: n, Object: *object}
	addressed.Object.ResourceVersion = "" // the notice outlasts a version
	return addressed
}

// Reminders is a Board for states that show in no status, so that their events must not expire while they last.
type Reminders struct {
	recorder record.EventRecorder
	clock    clock.PassiveClock
	queue    *worker.Queue

	mu sync.Mutex
	// due says when each of a key's notices is to be emitted again. An inherited key has a nil map.
	due map[cache.ObjectName]map[Addressed]time.Time
}

// NewReminders returns reminders that bring a key back to queue when one of its events is due.
func NewReminders(recorder record.EventRecorder, clock clock.PassiveClock, queue *worker.Queue) *Reminders {
	return &Reminders{
		recorder: recorder, clock: clock, queue: queue, due: map[cache.ObjectName]map[Addressed]time.Time{},
	}
}

// Enqueue adds a key to the queue. For an object that was cached before the controller started, the previous leader
// is taken to have emitted the key's first notices.
func (r *Reminders) Enqueue(key cache.ObjectName, replayed bool) {
	if replayed {
		r.mu.Lock()
		r.due[key] = nil
		r.mu.Unlock()
	}
	r.queue.Add(key)
}

// Show replaces a key's notices, and emits those that are new or due. acted says that the sync has written something,
// so that its notices are news in any case.
func (r *Reminders) Show(key cache.ObjectName, acted bool, notices ...Addressed) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last, known := r.due[key]
	if len(notices) == 0 {
		delete(r.due, key)
		return
	}
	now, next, wait := r.clock.Now(), make(map[Addressed]time.Time, len(notices)), remindAfter
	for _, notice := range notices {
		due := last[notice]
		if known && last == nil && !acted {
			due = now.Add(inheritedAfter)
		}
		if _, repeated := next[notice]; repeated {
			continue
		} else if !due.After(now) {
			r.recorder.Event(&notice.Object, notice.Type, notice.Reason, Shorten(notice.Message))
			due = now.Add(remindAfter)
		}
		next[notice], wait = due, min(wait, due.Sub(now))
	}
	r.due[key] = next
	r.queue.AddAfter(key, wait)
}
