package podcontrol

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reeve-k8s/reeve/staging/podcache"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func ago(d time.Duration) metav1.Time { return metav1.NewTime(now.Add(-d)) }

// pod returns an ordinary ready pod, after an edit.
func pod(uid types.UID, edit func(*podcache.Pod)) *podcache.Pod {
	p := &podcache.Pod{
		ObjectMeta: metav1.ObjectMeta{UID: uid, CreationTimestamp: ago(time.Hour), Labels: map[string]string{"app": "web"}},
		NodeName:   "quiet", Phase: corev1.PodRunning, Ready: true, ReadyChanged: ago(time.Hour),
	}
	edit(p)
	return p
}

func TestVictimsGoInOrder(t *testing.T) {
	costs := func(cost string) func(*podcache.Pod) {
		return func(p *podcache.Pod) { p.Annotations = map[string]string{corev1.PodDeletionCost: cost} }
	}
	// The UIDs run against the order, but for the pair that they must decide.
	want := []*podcache.Pod{
		pod("z unscheduled", func(p *podcache.Pod) { p.NodeName = "" }),
		pod("y pending", func(p *podcache.Pod) { p.Phase = corev1.PodPending }),
		pod("x unknown", func(p *podcache.Pod) { p.Phase = corev1.PodUnknown }),
		pod("w unready", func(p *podcache.Pod) { p.Ready = false }),
		pod("v cheap", costs("-1")),
		pod("u crowded", func(p *podcache.Pod) { p.NodeName = "crowded" }),
		pod("s ready for 60 s", func(p *podcache.Pod) { p.ReadyChanged = ago(60 * time.Second) }),
		pod("t ready for 50 s", func(p *podcache.Pod) { p.ReadyChanged = ago(50 * time.Second) }),
		pod("r restarted", func(p *podcache.Pod) { p.Restarts = 1 }),
		pod("q sidecar restarted", func(p *podcache.Pod) { p.SidecarRestarts = 9 }),
		pod("p young", func(p *podcache.Pod) { p.CreationTimestamp = ago(time.Minute) }),
		pod("o ordinary", func(*podcache.Pod) {}),
		pod("n dear", costs("1")),
	}
	pods := append(slices.Clone(want), pod("ended", func(p *podcache.Pod) { p.Phase, p.NodeName = corev1.PodFailed, "" }))
	for seed := range uint64(20) {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
		for i, have := range Victims(pods, len(want), map[string]int{"crowded": 2, "quiet": 1}, now) {
			if have != want[i] {
				t.Fatalf("Seed %d: victim %d is %q, not %q", seed, i, have.UID, want[i].UID)
			}
		}
	}
}

func TestBatchesDoubleUntilAnError(t *testing.T) {
	stopped := make(chan struct{})
	close(stopped)
	for name, test := range map[string]struct {
		quota, tries, written int
		stopping              chan struct{}
	}{
		"no room":           {quota: 0, tries: 1},
		"room for 4":        {quota: 4, tries: 1 + 2 + 4, written: 4},
		"room for 50":       {quota: 50, tries: 1 + 2 + 4 + 8 + 16 + 32, written: 50},
		"room for all":      {quota: 100, tries: 100, written: 100},
		"the leader leaves": {quota: 100, stopping: stopped},
	} {
		var tries atomic.Int32
		written, err := inBatches(test.stopping, 100, 1, func(error) bool { return false }, func(int) (*podcache.Pod, error) {
			if int(tries.Add(1)) > test.quota {
				return nil, errors.New("over quota")
			}
			return &podcache.Pod{}, nil
		})
		if int(tries.Load()) != test.tries || len(written) != test.written || (err != nil) != (test.quota < 100) {
			t.Errorf("%s: %d tries wrote %d pods, with the error %v", name, tries.Load(), len(written), err)
		}
	}
}

func TestARefusedPodHoldsUpNoOther(t *testing.T) {
	pods := make([]*podcache.Pod, 3*maxBatch)
	for i := range pods {
		pods[i] = &podcache.Pod{}
	}
	written, err := new(Control).Each(pods, func(pod *podcache.Pod) error {
		if pod == pods[0] {
			return apierrors.NewBadRequest("denied")
		}
		return nil
	})
	if len(written) != len(pods)-1 || !apierrors.IsBadRequest(err) {
		t.Errorf("%d of %d were written, with %v", len(written), len(pods), err)
	}
}

func TestByProgress(t *testing.T) {
	readyFor := func(name string, age time.Duration, cost string) *podcache.Pod {
		pod := &podcache.Pod{
			NodeName:     "a",
			Phase:        corev1.PodRunning,
			Ready:        true,
			ReadyChanged: metav1.NewTime(time.Now().Add(-age)),
		}
		pod.Name, pod.UID, pod.Annotations = name, types.UID(name), map[string]string{corev1.PodDeletionCost: cost}
		return pod
	}
	if sorted := ByProgress(
		[]*podcache.Pod{readyFor("a", 70*time.Minute, "-5"), readyFor("b", 40*time.Minute, "5")},
	); sorted[0].Name != "b" {
		t.Error("The pod that has done more work would go first")
	}
}
