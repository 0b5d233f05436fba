package worker

import (
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// lanes orders a work queue: urgent keys first, and otherwise first come, first served.
type lanes struct {
	urgent     func(cache.ObjectName) bool
	fast, slow workqueue.Queue[cache.ObjectName]
}

func (l *lanes) Push(key cache.ObjectName) {
	if l.urgent(key) {
		l.fast.Push(key)
	} else {
		l.slow.Push(key)
	}
}

func (l *lanes) Pop() cache.ObjectName {
	if l.fast.Len() > 0 {
		return l.fast.Pop()
	}
	return l.slow.Pop()
}

func (l *lanes) Len() int { return l.fast.Len() + l.slow.Len() }

// Touch leaves a key that is added again where it is.
func (*lanes) Touch(cache.ObjectName) {}
