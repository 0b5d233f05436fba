package kit

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/index"
	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
)

type configMaps = cache.TypedSharedIndexInformer[*corev1.ConfigMap]

// overConfigMaps is a controller that calls sync for each ConfigMap of a namespace.
func overConfigMaps(s harness.Space, sync func(context.Context, manager.ControllerContext, configMaps, cache.ObjectName) error) manager.Table {
	return manager.Table{{Name: "counter", Start: func(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
		informer := cc.InformerFactory.InNamespace(s.Name).Core().V1().ConfigMaps().TypedInformer()
		queue := worker.NewQueue("counter", 4, func(ctx context.Context, key cache.ObjectName) error { return sync(ctx, cc, informer, key) })
		return worker.Loop{Queues: []*worker.Queue{queue}, Handlers: []worker.Handler{worker.Enqueue(informer, queue)}}, nil
	}}}
}

func listsSince(t *testing.T, mark cluster.AuditMark) (uris []string) {
	t.Helper()
	for _, request := range harness.Try(env.RequestsSince(mark)).Must(t) {
		if request.Verb == "list" && request.Resource == "configmaps" {
			uris = append(uris, request.URI)
		}
	}
	return uris
}

func awaitCount(t *testing.T, what string, want int, count func() int) {
	t.Helper()
	harness.Eventually(t, func(context.Context) error {
		if have := count(); have < want {
			return fmt.Errorf("there were %d %s, not %d", have, what, want)
		}
		return nil
	})
}

func TestANewLeaderCatchesUpOnceForAllKeys(t *testing.T) {
	grant(t, "", "configmaps", "list, watch")
	// The 1.34 control plane has an etcd that cannot tell the API server how far a quiet resource has come.
	hasBookmarks := harness.Try(env.AtLeast(37)).Must(t)
	few, many := env.NewSpace(t), env.NewSpace(t)
	var creations errgroup.Group
	creations.SetLimit(8)
	for i := range 520 {
		creations.Go(func() error { return many.TryCreate(fmt.Sprint("ConfigMap/filler-", i), "{}") })
	}
	harness.Must(t, creations.Wait())

	for _, test := range []struct {
		name  string
		space harness.Space
		held  bool
		// lists counts pages.
		lists int
	}{
		{"few objects, and a late watch", few, true, 1},
		{"many objects, and a late watch", many, true, 3},
		{"many objects that are quiet", many, false, map[bool]int{true: 1, false: 3}[hasBookmarks]},
	} {
		t.Run(test.name, func(t *testing.T) {
			s, system, proxy := test.space, harness.Space{Env: &env, T: t, Name: metav1.NamespaceSystem}, env.StartProxy(t)
			s.T = t
			s.Create("ConfigMap/doomed", "{}")
			lease := "Lease/" + cluster.ReeveUser
			if system.Read(lease, "{.metadata.name}") != harness.Absent {
				system.Delete(lease)
			}
			system.Create(lease, "spec: {holderIdentity: other, leaseDurationSeconds: 3600}")
			var synced, stale atomic.Int32
			d := startAt(t, proxy.URL(), overConfigMaps(s, func(_ context.Context, _ manager.ControllerContext, informer configMaps, _ cache.ObjectName) error {
				if _, found := index.Get(informer, cache.NewObjectName(s.Name, "doomed")); found {
					stale.Add(1)
				}
				synced.Add(1)
				return nil
			}), "--leader-elect-retry-period=500ms")
			d.await(t, "counter", "standby", "")

			release := func() {}
			if test.held {
				release = proxy.Hold("configmaps")
			}
			s.Create("ConfigMap/witness", "{}")
			defer s.Delete("ConfigMap/witness")
			s.Delete("ConfigMap/doomed")
			mark := env.Mark(t)
			system.Patch(lease, `spec: {holderIdentity: ""}`)
			d.await(t, "counter", "running", "")
			if test.held {
				awaitCount(t, "lists", test.lists, func() int { return len(listsSince(t, mark)) })
				env.LetLeaderRun(t)
			}
			release()

			want := len(harness.Try(s.ReadAll(t.Context(), "ConfigMap", "")).Must(t))
			awaitCount(t, "syncs", want, func() int { return int(synced.Load()) })
			if lists := listsSince(t, mark); stale.Load() > 0 || len(lists) != test.lists {
				t.Errorf("%d syncs read a stale cache, and the lists were %v", stale.Load(), lists)
			}
		})
	}
}

func TestACleanHandOverNeedsNoCatchUp(t *testing.T) {
	grant(t, "", "configmaps", "list, watch")
	s := env.NewSpace(t)
	s.Create("ConfigMap/a", "{}")
	synced := make(chan struct{}, 1)
	var successor daemon
	var mark cluster.AuditMark
	t.Run("first leader", func(first *testing.T) {
		start(first, overConfigMaps(s, func(context.Context, manager.ControllerContext, configMaps, cache.ObjectName) error { return nil })).await(t, "counter", "running", "")
		successor = start(t, overConfigMaps(s, func(context.Context, manager.ControllerContext, configMaps, cache.ObjectName) error {
			synced <- struct{}{}
			return nil
		}))
		successor.await(t, "counter", "standby", "")
		mark = env.Mark(t)
	})
	successor.await(t, "counter", "running", "")
	awaitCount(t, "syncs", 1, func() int { return len(synced) })
	if lists := listsSince(t, mark); len(lists) > 0 {
		t.Errorf("The successor listed %v", lists)
	}
}

// A create with a generated name, and a delete, would each be repeated from a cache that is behind.
func TestASyncWaitsForItsOwnWrites(t *testing.T) {
	grant(t, "", "configmaps", "list, watch, create, delete")
	for name, fate := range map[string]cluster.Fate{"answered": cluster.Pass, "with their replies lost": cluster.LoseReply} {
		t.Run(name, func(t *testing.T) {
			s, proxy := env.NewSpace(t), env.StartProxy(t)
			proxy.Intercept(func(req *http.Request) cluster.Fate {
				if strings.Contains(req.URL.Path, "/configmaps") {
					return fate
				}
				return cluster.Pass
			})
			var hold sync.Once
			released := make(chan func(), 1)
			s.Create("ConfigMap/creates", "{}")
			s.Create("ConfigMap/deletes", "{}")
			mark := env.Mark(t)
			startAt(t, proxy.URL(), overConfigMaps(s, func(ctx context.Context, cc manager.ControllerContext, informer configMaps, key cache.ObjectName) (err error) {
				hold.Do(func() { released <- proxy.Hold("configmaps") })
				client := cc.ClientBuilder.Client().CoreV1().ConfigMaps(s.Name)
				made := strings.Contains(strings.Join(informer.GetStore().ListKeys(), " "), "/made-")
				if obj, found := index.Get(informer, key); found && key.Name == "deletes" {
					err = client.Delete(ctx, key.Name, *metav1.NewPreconditionDeleteOptions(string(obj.UID)))
				} else if key.Name == "creates" && !made {
					_, err = client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "made-"}}, metav1.CreateOptions{})
				} else {
					return nil
				}
				return worker.Reported(fmt.Errorf("sync again, after %w", err))
			}), "--leader-elect-retry-period=500ms").await(t, "counter", "running", "")

			s.Await("ConfigMap/deletes", "", harness.Absent)
			env.LetLeaderRun(t)
			(<-released)()
			env.LetLeaderRun(t)
			if writes := s.Writes(mark); len(writes) != 2 {
				t.Errorf("It wrote %v", writes)
			}
		})
	}
}

func TestAWebhookThatIsDownCostsNoCatchUp(t *testing.T) {
	grant(t, "", "configmaps", "list, watch, create")
	s := env.NewSpace(t)
	s.Create("ConfigMap/a", "{}")
	env.Apply(t, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: down}
webhooks:
- name: down.example.com
  sideEffects: None
  admissionReviewVersions: [v1]
  clientConfig: {service: {namespace: %[1]s, name: absent}}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
`, s.Name))
	harness.Eventually(t, func(ctx context.Context) error {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "b"}}
		if _, err := env.Client.CoreV1().ConfigMaps(s.Name).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err == nil {
			return errors.New("the webhook is not in force yet")
		}
		return nil
	})
	var tries atomic.Int32
	var mark atomic.Pointer[cluster.AuditMark]
	start(t, overConfigMaps(s, func(ctx context.Context, cc manager.ControllerContext, _ configMaps, _ cache.ObjectName) error {
		mark.CompareAndSwap(nil, new(env.Mark(t)))
		defer tries.Add(1)
		_, err := cc.ClientBuilder.Client().CoreV1().ConfigMaps(s.Name).Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "b"}}, metav1.CreateOptions{})
		return err
	}))
	awaitCount(t, "tries", 6, func() int { return int(tries.Load()) })
	if lists := listsSince(t, *mark.Load()); len(lists) > 1 { // the first list may be logged late
		t.Errorf("It listed %v", lists)
	}
}
