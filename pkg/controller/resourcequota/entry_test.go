package resourcequota

import (
	"math/rand/v2"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func TestLowering(t *testing.T) {
	// Each step is a sync at some second, after so many objects were seen to go.
	type step struct{ second, gone, stored, counted, want int }
	busy := []step{{0, 0, 7, 5, 7}, {8, 0, 8, 5, 8}, {16, 0, 9, 6, 9}, {24, 0, 10, 7, 10}}
	for name, test := range map[string]struct {
		steps       []step
		behind      bool
		longestWait time.Duration
	}{
		"it rises at once":                      {steps: []step{{0, 0, 3, 5, 5}}},
		"what went is released at once":         {steps: []step{{0, 0, 5, 5, 5}, {1, 2, 5, 3, 3}}},
		"a charge on its way outlasts that":     {steps: []step{{0, 1, 6, 4, 5}, {1, 0, 5, 4, 5}, {2, 0, 5, 5, 5}}},
		"a leak goes after ten seconds":         {steps: []step{{0, 0, 6, 5, 6}, {9, 0, 6, 5, 6}, {10, 0, 6, 5, 5}}},
		"but not while the cache is behind":     {steps: []step{{0, 0, 6, 5, 6}, {99, 0, 6, 5, 6}}, behind: true},
		"nor soon after another charge":         {steps: []step{{0, 0, 6, 5, 6}, {8, 0, 7, 5, 7}, {17, 0, 7, 5, 7}, {18, 0, 7, 5, 5}}},
		"a busy quota loses only the old leak":  {steps: append(busy[:4:4], step{32, 0, 11, 8, 9}), longestWait: 30 * time.Second},
		"or, with no period, none":              {steps: append(busy[:4:4], step{32, 0, 11, 8, 11})},
		"the cache of quotas lags":              {steps: []step{{0, 1, 5, 5, 5}, {1, 0, 6, 5, 5}}},
		"an old release cancels no new charge":  {steps: []step{{0, 1, 5, 5, 5}, {3600, 0, 6, 5, 6}}},
		"a release cancels no more than itself": {steps: []step{{0, 1, 5, 4, 4}, {1, 0, 5, 4, 5}}},
	} {
		var e entry
		for _, s := range test.steps {
			now := start.Add(time.Duration(s.second) * time.Second)
			if s.gone > 0 {
				e.release(number(s.gone), now)
			}
			used, due := e.plan(number(s.stored), number(s.counted), now, test.longestWait, func(time.Time) bool { return !test.behind })
			if used.Value() != int64(s.want) || due.IsZero() && s.want > s.counted && s.want == s.stored { // no write would bring the key back
				t.Errorf("%s: %+v gives %d, and is due at %s", name, s, used.Value(), due)
			}
			if s.want != s.stored {
				e.wrote(used, e.released)
			}
		}
	}
}

// Objects are admitted, stored or lost, and deleted at random, while the controller's view lags by any amount.
func TestNoWriteAdmitsTooMuch(t *testing.T) {
	for seed := range uint64(200) {
		random, now := rand.New(rand.NewPCG(seed, 0)), start
		var (
			e                       entry
			stored, exists, counted int
			admitted                []time.Time
			events                  []int
		)
		deliver := func(n int) {
			for _, change := range events[:n] {
				if counted += change; change < 0 {
					e.release(number(1), now)
				}
			}
			events = events[n:]
		}
		sync := func() {
			used, _ := e.plan(number(stored), number(counted), now, 0, func(time.Time) bool { return len(events) == 0 })
			if int(used.Value()) != stored {
				e.wrote(used, e.released)
				stored = int(used.Value())
			}
			if stored < exists+len(admitted) {
				t.Fatalf("Seed %d: it stores %d for %d objects, with %d on their way", seed, stored, exists, len(admitted))
			}
		}
		for range 300 {
			now = now.Add(time.Duration(random.IntN(2000)) * time.Millisecond)
			for len(admitted) > 0 && (now.Sub(admitted[0]) > 5*time.Second || random.IntN(3) == 0) {
				if admitted = admitted[1:]; random.IntN(4) > 0 {
					exists, events = exists+1, append(events, 1)
				}
			}
			switch random.IntN(8) {
			case 0:
				stored, admitted = stored+1, append(admitted, now)
			case 1:
				if exists > 0 {
					exists, events = exists-1, append(events, -1)
				}
			case 2, 3:
				deliver(random.IntN(len(events) + 1))
			default:
				sync()
			}
		}
		admitted = nil
		deliver(len(events))
		for range 3 {
			sync()
			now = now.Add(2 * settleTime)
		}
		if stored != exists {
			t.Errorf("Seed %d: at rest it stores %d for %d objects", seed, stored, exists)
		}
	}
}

func TestAnEventIsReleasedOnce(t *testing.T) {
	usage, charge := newNamespaceUsage(), PodCharge(pod(t, "{}"), false)
	tracked := usage.track(&corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: "10"}, Spec: *parse[corev1.ResourceQuotaSpec](t, "hard: {pods: 9}"),
	})
	// The first may have been an earlier leader's to release. The third comes from a second cache.
	for _, event := range []struct {
		version  string
		released int64
	}{{"9", 0}, {"11", 1}, {"11", 1}, {"100", 2}, {"", 3}} {
		if affected := tracked.observe(charge, Charge{}, event.version, start); !affected || tracked.entries["pods"].released.Value() != event.released {
			t.Errorf("After %+v it has released %s", event, &tracked.entries["pods"].released)
		}
	}
	if tracked.observe(Charge{}, ServiceCharge(&corev1.Service{}), "101", start) {
		t.Error("A Service affects a quota of pods")
	}
}

func TestRunningSums(t *testing.T) {
	usage := newNamespaceUsage()
	small := PodCharge(pod(t, "spec: {containers: [{resources: {limits: {cpu: 100m}}}]}"), false)
	job := PodCharge(pod(t, "spec: {activeDeadlineSeconds: 1, containers: [{resources: {limits: {cpu: 1}}}]}"), false)
	for _, step := range []struct {
		old, current     Charge
		all, terminating string
	}{
		{Charge{}, small, "limits.cpu=100m pods=1", ""},
		{Charge{}, small, "limits.cpu=200m pods=2", ""},
		{small, job, "limits.cpu=1100m pods=2", "limits.cpu=1 pods=1"},
		{small, Charge{}, "limits.cpu=1 pods=1", "limits.cpu=1 pods=1"},
		{job, Charge{}, "", ""},
	} {
		usage.replace(step.old, step.current)
		all, terminating := usage.total(&corev1.ResourceQuotaSpec{}), usage.total(parse[corev1.ResourceQuotaSpec](t, "scopes: [Terminating]"))
		if spell(all) != step.all || spell(terminating) != step.terminating {
			t.Errorf("want %q and %q, have %q and %q", step.all, step.terminating, spell(all), spell(terminating))
		}
	}
	if !usage.empty() {
		t.Errorf("It still holds %v", usage.sums)
	}
}
