package worker

import (
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// lanes orders a work queue: urgent keys first, and otherwise first come, first served.
type lanes struct {
	urgent     func(cache.ObjectName) bool
	fast, slow workqueue.Queue[cache.ObjectName]
	// waiting holds the keys that are in the slow lane. One that is promoted
	// leaves its entry behind, and abandoned counts those for Pop to skip.
	waiting   sets.Set[cache.ObjectName]
	abandoned map[cache.ObjectName]int
}

func (l *lanes) Push(key cache.ObjectName) {
	if l.urgent(key) {
		l.fast.Push(key)
		return
	}
	if l.waiting == nil {
		l.waiting, l.abandoned = sets.New[cache.ObjectName](), map[cache.ObjectName]int{}
	}
	l.slow.Push(key)
	l.waiting.Insert(key)
}

func (l *lanes) Pop() cache.ObjectName {
	if l.fast.Len() > 0 {
		return l.fast.Pop()
	}
	for {
		// A key's abandoned entries are all ahead of its present one.
		switch key := l.slow.Pop(); l.abandoned[key] {
		case 0:
			l.waiting.Delete(key)
			return key
		case 1:
			delete(l.abandoned, key)
		default:
			l.abandoned[key]--
		}
	}
}

func (l *lanes) Len() int { return l.fast.Len() + l.waiting.Len() }

// Touch promotes a key that is added again, if it has become urgent.
func (l *lanes) Touch(key cache.ObjectName) {
	if l.waiting.Has(key) && l.urgent(key) {
		l.waiting.Delete(key)
		l.abandoned[key]++
		l.fast.Push(key)
	}
}
