package manager

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
)

// lazyRecorder makes its recorder for the first event. Each takes 64 KiB and three goroutines, and most get none.
type lazyRecorder func() record.EventRecorder

func (r lazyRecorder) Event(object runtime.Object, eventType, reason, message string) {
	r().Event(object, eventType, reason, message)
}

func (r lazyRecorder) Eventf(object runtime.Object, eventType, reason, format string, args ...any) {
	r().Eventf(object, eventType, reason, format, args...)
}

func (r lazyRecorder) AnnotatedEventf(
	object runtime.Object, annotations map[string]string, eventType, reason, format string, args ...any,
) {
	r().AnnotatedEventf(object, annotations, eventType, reason, format, args...)
}
