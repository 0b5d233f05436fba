package kit

import (
	"context"
	"fmt"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

func TestAFieldIsOmittedOnlyForWhoeverAsked(t *testing.T) {
	namespace := env.Namespace(t)
	grant(t, "", "configmaps", "list, watch")
	create := func(name string) {
		configMap := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Data:       map[string]string{"key": "text"},
			BinaryData: map[string][]byte{"other": {1}},
		}
		harness.Try(env.Client.CoreV1().ConfigMaps(namespace).Create(t.Context(), configMap, metav1.CreateOptions{})).Must(t)
	}
	var seen sync.Map
	observe := func(user string, factory manager.InformerFactory) worker.Handler {
		informer := factory.InNamespace(namespace).Core().V1().ConfigMaps().TypedInformer()
		return worker.On[*corev1.ConfigMap](informer, func(change worker.Change[*corev1.ConfigMap]) {
			configMap := change.Versions()[0]
			seen.Store(user+" "+configMap.Name, fmt.Sprint(configMap.Data, configMap.BinaryData))
		})
	}

	create("listed")
	start(t, manager.Table{{Name: "reader", Start: func(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
		return worker.Loop{Handlers: []worker.Handler{
			observe("trimmed", cc.InformerFactory.Omitting("data")),
			observe("whole", cc.InformerFactory),
		}}, nil
	}}}).await(t, "reader", "running", "")
	create("watched")

	for _, name := range []string{"listed", "watched"} {
		for user, want := range map[string]string{"trimmed": "map[] map[other:[1]]", "whole": "map[key:text] map[other:[1]]"} {
			harness.Eventually(t, func(context.Context) error {
				if have, _ := seen.Load(user + " " + name); have != want {
					return fmt.Errorf("the %s cache has %v for %s, not %s", user, have, name, want)
				}
				return nil
			})
		}
	}
}
