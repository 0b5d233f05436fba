package worker

import (
	"container/list"
	"sync"

	"k8s.io/client-go/tools/cache"
)

// urgentRun is how many urgent keys in a row may go ahead of the others, which would otherwise starve.
const urgentRun = 4

// turns orders a work queue. Each namespace has a line of urgent keys and a line of the others, and the lines take turns.
//
// Syncs can be long, so order alone would let one namespace hold every worker. The workers beyond the shared ones are
// therefore left for lines that have no sync under way.
type turns struct {
	// shared is how many workers any key may have.
	shared int
	urgent func(cache.ObjectName) bool

	mu    sync.Mutex
	lines map[lineID]*line
	// ranks holds the lines that have keys. The first rank that has one is served.
	ranks [4]list.List
	// patient has the place of each key that waits in a line of the others, and underWay the line of each sync.
	patient  map[cache.ObjectName]*list.Element
	underWay map[cache.ObjectName]*line
	// busyLines counts the lines that have a sync under way.
	busyLines int
	// passed counts the keys that have gone ahead of the second rank since it was last served.
	passed int
	// offered is whether Len has said that a key may be taken, and none has been since.
	offered bool
}

type lineID struct {
	namespace string
	urgent    bool
}

type line struct {
	lineID
	keys  list.List
	syncs int
	// place is its element in rank, or nil if it has no keys.
	place *list.Element
	rank  *list.List
}

func newTurns(shared int, urgent func(cache.ObjectName) bool) *turns {
	return &turns{
		shared: shared, urgent: urgent, lines: map[lineID]*line{},
		patient: map[cache.ObjectName]*list.Element{}, underWay: map[cache.ObjectName]*line{},
	}
}

func (t *turns) Push(key cache.ObjectName) {
	urgent := t.urgent(key)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.push(key, urgent)
}

func (t *turns) push(key cache.ObjectName, urgent bool) {
	id := lineID{namespace: key.Namespace, urgent: urgent}
	l := t.lines[id]
	if l == nil {
		l = &line{lineID: id}
		t.lines[id] = l
	}
	if element := l.keys.PushBack(key); !urgent {
		t.patient[key] = element
	}
	t.rerank(l)
}

// Touch promotes a key that is added again, if it has become urgent. A work queue wakes no worker for that, so the
// key is taken when a sync ends or another key is added.
func (t *turns) Touch(key cache.ObjectName) {
	urgent := t.urgent(key)
	t.mu.Lock()
	defer t.mu.Unlock()
	if element := t.patient[key]; element != nil && urgent {
		l := t.lines[lineID{namespace: key.Namespace}]
		l.keys.Remove(element)
		delete(t.patient, key)
		t.rerank(l)
		t.push(key, true)
	}
}

// Len is 0 unless a key may be taken now. That is all that a work queue asks. It asks twice, and would take a change to
// 0 for its shutdown, so an offer stands until Pop.
func (t *turns) Len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	next := t.first()
	if t.offered = t.offered || next.Len() > 0 && t.hasWorkerFor(next); !t.offered {
		return 0
	}
	return next.Len()
}

func (t *turns) hasWorkerFor(rank *list.List) bool {
	// If many namespaces have one worker each, none is to blame, and the further workers stay free for urgent keys.
	crowdedOut := t.busyLines < len(t.underWay) || t.passed >= urgentRun
	return len(t.underWay) < t.shared || rank == &t.ranks[0] || rank == &t.ranks[1] && crowdedOut
}

func (t *turns) first() *list.List {
	if t.passed >= urgentRun && t.ranks[1].Len() > 0 {
		return &t.ranks[1]
	}
	i := 0
	for i < len(t.ranks)-1 && t.ranks[i].Len() == 0 {
		i++
	}
	return &t.ranks[i]
}

// Pop counts the key's sync as under way until finish.
func (t *turns) Pop() cache.ObjectName {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.first().Front().Value.(*line)
	t.offered = false
	if t.passed++; !l.urgent || t.ranks[1].Len() == 0 {
		t.passed = 0
	}
	l.rank.MoveToBack(l.place)
	key := l.keys.Remove(l.keys.Front()).(cache.ObjectName)
	delete(t.patient, key)
	t.underWay[key] = l
	if l.syncs++; l.syncs == 1 {
		t.busyLines++
	}
	t.rerank(l)
	return key
}

// finish wakes nobody: the worker that calls it asks for a key next.
func (t *turns) finish(key cache.ObjectName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.underWay[key]
	delete(t.underWay, key)
	if l.syncs--; l.syncs == 0 {
		t.busyLines--
	}
	t.rerank(l)
}

// rerank follows a change to a line. One that stays in its rank keeps its place.
func (t *turns) rerank(l *line) {
	rank := t.rankOf(l)
	if rank != l.rank {
		if l.rank != nil {
			l.rank.Remove(l.place)
		}
		if l.rank, l.place = rank, nil; rank != nil {
			l.place = rank.PushBack(l)
		}
	}
	if rank == nil && l.syncs == 0 {
		delete(t.lines, l.lineID)
	}
}

// rankOf puts a line with no sync under way before the rest, and otherwise an urgent one first.
func (t *turns) rankOf(l *line) *list.List {
	switch {
	case l.keys.Len() == 0:
		return nil
	case l.syncs == 0 && l.urgent:
		return &t.ranks[0]
	case l.syncs == 0:
		return &t.ranks[1]
	case l.urgent:
		return &t.ranks[2]
	default:
		return &t.ranks[3]
	}
}
