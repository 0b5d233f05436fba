package worker

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/reeve-k8s/reeve/staging/internal/state"
	"github.com/reeve-k8s/reeve/staging/status"
)

// startLoop runs one worker over objects with these names, until stop is called.
func startLoop(t *testing.T, sync SyncFunc, names ...string) (record *state.Record, stop func()) {
	t.Helper()
	var objects []runtime.Object
	for _, name := range names {
		objects = append(objects, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	informer := coreinformers.NewTypedNodeInformer(fake.NewClientset(objects...), 0, nil)
	record = state.NewRecord(klog.Logger{}, "test", status.Running, "")
	ctx, cancel := context.WithCancel(state.NewContext(klog.NewContext(t.Context(), klog.Logger{}), record))
	go informer.RunWithContext(ctx)

	queue, done := NewQueue("nodes", 1, sync), make(chan error)
	go func() {
		done <- Loop{Queues: []*Queue{queue}, Handlers: []Handler{Enqueue[*corev1.Node](informer, queue)}}.Run(ctx)
	}()
	synctest.Wait()
	return record, func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	}
}

func TestErrorsAreRetriedAndOnlyOursShow(t *testing.T) {
	for name, test := range map[string]struct {
		err  error
		want status.State
	}{
		"an error":   {errors.New("broken"), status.Failing},
		"a conflict": {apierrors.NewConflict(corev1.Resource("nodes"), "a", nil), status.Running},
		"reported":   {Reported(errors.New("bad input")), status.Running},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				recovery := time.Now().Add(time.Hour)
				record, stop := startLoop(t, func(context.Context, cache.ObjectName) error {
					if time.Now().Before(recovery) {
						return test.err
					}
					recovery = time.Time{}
					return nil
				}, "a")
				have := record.Status()
				if have.State != test.want || test.want == status.Failing && !strings.Contains(have.Reason, "nodes a: broken") {
					t.Errorf("The status is %+v", have)
				}
				<-time.After(time.Hour + longestRetry)
				stop()
				if !recovery.IsZero() || record.Status().State != status.Running {
					t.Errorf("It did not recover within the longest pause: %+v", record.Status())
				}
			})
		})
	}
}

func TestStopFinishesTheSyncUnderWayAndDropsTheBacklog(t *testing.T) {
	for takes, want := range map[time.Duration]string{finishTime / 2: "finished", time.Hour: "aborted"} {
		synctest.Test(t, func(t *testing.T) {
			var outcomes []string
			_, stop := startLoop(t, func(ctx context.Context, _ cache.ObjectName) error {
				select {
				case <-time.After(takes):
					outcomes = append(outcomes, "finished")
				case <-ctx.Done():
					outcomes = append(outcomes, "aborted")
				}
				return nil
			}, "a", "b", "c")
			stop()
			if !slices.Equal(outcomes, []string{want}) {
				t.Errorf("Syncs of %s: %v", takes, outcomes)
			}
		})
	}
}

func TestUrgentKeysGoFirst(t *testing.T) {
	// A letter adds its key, which is urgent if it is a capital. A dot takes a key, and so does the end, until none is left.
	for steps, want := range map[string]string{
		"aBcDa":     "bdac",
		"abcBB":     "bac",
		"aBb":       "ba",
		"abA.ca":    "abca",
		"abA.aA.ca": "aabca",
		"aA.a.a":    "aaa",
	} {
		var urgent bool
		queue := NewQueue("", 1, nil).Prefer(func(cache.ObjectName) bool { return urgent })
		queue.open()
		order := ""
		take := func() {
			key, _ := queue.keys.Get()
			queue.done(key)
			order += key.Name
		}
		for step := range strings.SplitSeq(steps, "") {
			if name := strings.ToLower(step); step == "." {
				take()
			} else {
				urgent = step != name
				queue.Add(cache.ObjectName{Name: name})
			}
		}
		for queue.keys.Len() > 0 {
			take()
		}
		queue.keys.ShutDown()
		if order != want {
			t.Errorf("%s: want the order %s, have %s", steps, want, order)
		}
	}
}

func TestASyncThatIgnoresItsDeadlineIsHung(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		released := make(chan struct{})
		record, stop := startLoop(t, func(ctx context.Context, key cache.ObjectName) error {
			if key.Name == "slow" {
				<-ctx.Done()
			} else {
				<-released
			}
			return nil
		}, "slow", "stuck")
		defer stop()
		<-time.After(hungLimit - time.Second)
		if err := record.Hung(); err != nil {
			t.Errorf("Too soon: %v", err)
		}
		<-time.After(hungLimit)
		if err := record.Hung(); err == nil || !strings.Contains(err.Error(), "nodes stuck") || record.Status().State != status.Failing {
			t.Errorf("It is %+v, and hung by %v", record.Status(), err)
		}
		close(released)
		<-time.After(2 * hungLimit)
		if err := record.Hung(); err != nil || record.Status().State != status.Running {
			t.Errorf("It is still %+v, and hung by %v", record.Status(), err)
		}
	})
}
