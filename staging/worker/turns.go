package worker

import (
	"container/list"
	"sync"

	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// turns orders a work queue so that namespaces take turns, and each one's keys keep their order.
//
// Syncs can be long, so order alone would let one namespace hold every worker. A namespace that has a sync under way
// therefore gets another only while fewer than shared are under way in all. Any further worker is left for the others.
type turns struct {
	shared int

	mu       sync.Mutex
	underWay int
	lines    map[string]*line
	// idle and busy hold the lines that have keys: those with no sync under way, and the rest.
	idle, busy list.List
}

// line is one namespace's share of the queue.
type line struct {
	keys     workqueue.Queue[cache.ObjectName]
	underWay int
	// place is in idle or busy, or nil if there are no keys.
	place *list.Element
}

func newTurns(shared int) *turns { return &turns{shared: shared, lines: map[string]*line{}} }

func (t *turns) Push(key cache.ObjectName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.lines[key.Namespace]
	if l == nil {
		l = &line{keys: workqueue.DefaultQueue[cache.ObjectName]()}
		t.lines[key.Namespace] = l
	}
	if l.keys.Push(key); l.place == nil {
		t.queueUp(l)
	}
}

// Len counts the namespaces whose turn may come now. A work queue only asks whether there is any.
func (t *turns) Len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.underWay >= t.shared {
		return t.idle.Len()
	}
	return t.idle.Len() + t.busy.Len()
}

// Pop counts the key's sync as under way until finish.
func (t *turns) Pop() cache.ObjectName {
	t.mu.Lock()
	defer t.mu.Unlock()
	from := &t.idle
	if from.Len() == 0 {
		from = &t.busy
	}
	l := from.Remove(from.Front()).(*line)
	key := l.keys.Pop()
	t.underWay++
	l.underWay++
	t.queueUp(l)
	return key
}

// finish wakes nobody: the worker that calls it asks for a key next.
func (t *turns) finish(key cache.ObjectName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.lines[key.Namespace]
	t.underWay--
	if l.underWay--; l.underWay > 0 {
		return
	}
	if l.place == nil {
		delete(t.lines, key.Namespace)
		return
	}
	t.busy.Remove(l.place)
	t.queueUp(l)
}

func (t *turns) queueUp(l *line) {
	switch {
	case l.keys.Len() == 0:
		l.place = nil
	case l.underWay == 0:
		l.place = t.idle.PushBack(l)
	default:
		l.place = t.busy.PushBack(l)
	}
}

func (*turns) Touch(cache.ObjectName) {}
