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
		"a busy quota keeps its latest charges": {steps: append(busy[:4:4], step{32, 0, 11, 8, 10}), longestWait: 30 * time.Second},
		"which may be all of the surplus":       {steps: []step{{0, 0, 6, 5, 6}, {6, 0, 7, 6, 7}, {12, 0, 8, 7, 8}, {22, 0, 8, 7, 7}}, longestWait: settleTime},
		"or, with no period, everything":        {steps: append(busy[:4:4], step{32, 0, 11, 8, 11})},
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

// model is one key of a quota, with the truth and the controller's view of it.
type model struct {
	entry                   entry
	now                     time.Time
	longestWait             time.Duration
	stored, exists, counted int
	// admitted has the times of the charges whose objects are on their way, and events what the cache has yet to show.
	admitted []time.Time
	events   []int
}

func (m *model) deliver(n int) {
	for _, change := range m.events[:n] {
		if m.counted += change; change < 0 {
			m.entry.release(number(1), m.now)
		}
	}
	m.events = m.events[n:]
}

func (m *model) sync() {
	used, _ := m.entry.plan(number(m.stored), number(m.counted), m.now, m.longestWait, func(time.Time) bool { return len(m.events) == 0 })
	if int(used.Value()) != m.stored {
		m.entry.wrote(used, m.entry.released)
		m.stored = int(used.Value())
	}
}

func (m *model) step(random *rand.Rand) {
	m.now = m.now.Add(time.Duration(random.IntN(2000)) * time.Millisecond)
	for len(m.admitted) > 0 && (m.now.Sub(m.admitted[0]) > 5*time.Second || random.IntN(5) == 0) {
		if m.admitted = m.admitted[1:]; random.IntN(4) > 0 {
			m.exists, m.events = m.exists+1, append(m.events, 1)
		}
	}
	switch n := random.IntN(8); {
	case n == 0 || m.longestWait > 0 && len(m.admitted) < 2: // such a quota is never at rest
		m.stored, m.admitted = m.stored+1, append(m.admitted, m.now)
	case n == 1 && m.exists > 0:
		m.exists, m.events = m.exists-1, append(m.events, -1)
	case n < 4:
		m.deliver(random.IntN(len(m.events) + 1))
	default:
		m.sync()
	}
}

// Objects are admitted, stored or lost, and deleted at random, while the controller's view lags by any amount.
func TestNoWriteAdmitsTooMuch(t *testing.T) {
	for seed := range uint64(200) {
		random, m := rand.New(rand.NewPCG(seed, 0)), &model{now: start, longestWait: time.Duration(seed%3) * settleTime}
		for range 300 {
			if m.step(random); m.stored < m.exists+len(m.admitted) {
				t.Fatalf("Seed %d: it stores %d for %d objects, with %d on their way", seed, m.stored, m.exists, len(m.admitted))
			}
		}
		m.deliver(len(m.events))
		for range 3 {
			m.sync()
			m.now = m.now.Add(2 * settleTime)
		}
		if m.stored != m.exists {
			t.Errorf("Seed %d: at rest it stores %d for %d objects", seed, m.stored, m.exists)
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
