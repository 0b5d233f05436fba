package kit

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reeve-k8s/reeve/staging/manager"
	"github.com/reeve-k8s/reeve/staging/worker"
	"github.com/reeve-k8s/reeve/test/internal/cluster"
	"github.com/reeve-k8s/reeve/test/internal/harness"
	"github.com/reeve-k8s/reeve/test/internal/objects"
)

// promised is how soon a controller follows its CRD. The poll alone takes six times as long.
const promised = 5 * time.Second

func TestControllersFollowTheirCRDs(t *testing.T) {
	widgets := objects.Custom{Kind: "Widget"}
	grant(t, widgets.Resource().Group, "widgets", "list, watch")
	var synced, bystanderStarts atomic.Int32
	var optionalSees atomic.Bool
	needsWidgets := func(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
		if err := cc.AvailableResources.Require(widgets.Resource()); err != nil {
			return nil, err
		}
		cc.ClientBuilder.EventRecorder("test")
		queue := worker.NewQueue("widgets", 2, func(context.Context, cache.ObjectName) error { synced.Add(1); return nil })
		return worker.Loop{Queues: []*worker.Queue{queue}, Handlers: []worker.Handler{worker.Enqueue(cc.InformerFactory.Dynamic(widgets.Resource()), queue)}}, nil
	}
	mark := env.Mark(t)
	d := start(t, manager.Table{
		{Name: "first", Start: needsWidgets},
		{Name: "second", Start: needsWidgets},
		{Name: "optional", Start: func(_ context.Context, cc manager.ControllerContext) (manager.Controller, error) {
			cc.InformerFactory.Apps().V1().StatefulSets().Informer()
			optionalSees.Store(cc.AvailableResources.Has(widgets.Resource()))
			return idle{}, nil
		}},
		{Name: "bystander", Start: func(context.Context, manager.ControllerContext) (manager.Controller, error) {
			bystanderStarts.Add(1)
			return idle{}, nil
		}},
	})
	follows := func(state, reason string, served bool) {
		t.Helper()
		harness.Must(t, cluster.Await(t.Context(), promised, func(ctx context.Context) error {
			if optionalSees.Load() != served {
				return fmt.Errorf("the optional user does not see that served is %t", served)
			}
			return errors.Join(d.CheckState(ctx, "first", state, reason), d.CheckState(ctx, "second", state, reason), d.CheckState(ctx, "optional", "running", ""))
		}))
	}
	const missing = "does not serve widgets.test.reeve.dev in version v1"
	d.await(t, "optional", "running", "")
	follows("waiting", missing, false)
	awaitWatches(t, mark, "statefulsets", 1)

	cycle := func() {
		t.Helper()
		harness.InstallCRDs(t, env.Cluster, widgets.CRD())
		follows("running", "", true)
		before := synced.Load()
		harness.Try(env.Dynamic.Resource(widgets.Resource()).Namespace("default").Create(t.Context(), widgets.New("default", "w", 1), metav1.CreateOptions{})).Must(t)
		harness.Eventually(t, func(context.Context) error {
			if have := synced.Load() - before; have != 2 {
				return fmt.Errorf("the two controllers have synced %d times", have)
			}
			return nil
		})
		awaitWatches(t, mark, "widgets", 1)

		harness.Try(env.Kubectl(t.Context(), widgets.CRD(), "delete", "-f", "-")).Must(t)
		follows("waiting", missing, false)
		awaitWatches(t, mark, "widgets", 0)
	}
	before := goroutines()
	cycle()
	cycle()
	harness.Eventually(t, func(context.Context) error { return compareGoroutines(before, goroutines()) })

	if starts := bystanderStarts.Load(); starts != 1 {
		t.Errorf("A controller that never asked about the CRD was started %d times", starts)
	}
	lists := 0
	for _, request := range harness.Try(env.RequestsSince(mark)).Must(t) {
		if request.Resource == "statefulsets" && request.Open && strings.Contains(request.URI, "sendInitialEvents") {
			lists++
		}
	}
	if lists != 1 {
		t.Errorf("The cache of a controller that was restarted was filled %d times", lists)
	}
}

// goroutines counts goroutines by the function that started them. A controller
// that was restarted has new ones, so their ids say nothing.
func goroutines() map[string]int {
	stacks := make([]byte, 16<<20)
	counts := map[string]int{}
	for _, match := range regexp.MustCompile(`(?m)^created by (\S+)`).FindAllSubmatch(stacks[:runtime.Stack(stacks, true)], -1) {
		// Connections are pooled, and come and go on their own.
		if creator := string(match[1]); !strings.Contains(creator, "/http") {
			counts[creator]++
		}
	}
	return counts
}

func compareGoroutines(before, after map[string]int) error {
	var errs []error
	for creator, count := range after {
		if count > before[creator] {
			errs = append(errs, fmt.Errorf("%s has %d goroutines, and had %d", creator, count, before[creator]))
		}
	}
	return errors.Join(errs...)
}
