package informers

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/internal/notify"
)

func TestLastOutage(t *testing.T) {
	set := NewSet(klog.Logger{}, Server{}, &notify.Signal{})
	scope, bystander := set.NewScope(), set.NewScope()
	informer := scope.Informer(Key{}, func(cache.Store) Source {
		return Source{ListerWatcher: &cache.ListWatch{}, Example: &corev1.Node{}, Transform: Unchanged}
	}).(*Cache)
	if informer.report(nil); !scope.LastOutage().IsZero() {
		t.Error("A watch that begins well counts as an outage")
	}

	informer.report(errors.New("connection refused"))
	during := time.Now()
	if scope.LastOutage().Before(during) || !bystander.LastOutage().IsZero() {
		t.Errorf(
			"During an outage at %s, the last was at %s, and for a bystander at %s",
			during,
			scope.LastOutage(),
			bystander.LastOutage(),
		)
	}

	informer.report(nil)
	ended := scope.LastOutage()
	if informer.report(nil); ended.Before(during) || !scope.LastOutage().Equal(ended) {
		t.Errorf("An outage after %s ended at %s, and then at %s", during, ended, scope.LastOutage())
	}
}
