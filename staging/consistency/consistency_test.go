package consistency

import (
	"testing"

	"k8s.io/client-go/tools/cache"
)

type storeAt string

func (s *storeAt) LastStoreSyncResourceVersion() string { return string(*s) }

func TestFloors(t *testing.T) {
	key, other := cache.NewObjectName("ns", "a"), cache.NewObjectName("ns", "b")
	for version, want := range map[storeAt]bool{"99": false, "100": true, "1000": true, "": false, "opaque": false} {
		var baseline Baseline
		baseline.Require(&version, "100")
		tracker := NewTracker(&version)
		tracker.Expect(key, "100")
		if reached, visible := baseline.Reached(&version), tracker.Visible(key); reached != want || visible != want {
			t.Errorf("At %q: reached %t, visible %t, want %t", version, reached, visible, want)
		}
		if !baseline.Reached(new(storeAt)) || !tracker.Visible(other) {
			t.Errorf("At %q: another store or key is held back", version)
		}
		if tracker.Forget(key); !tracker.Visible(key) {
			t.Errorf("At %q: a forgotten key is held back", version)
		}
	}
}

func TestTheHighestVersionCounts(t *testing.T) {
	key, version := cache.NewObjectName("ns", "a"), storeAt("150")
	tracker := NewTracker(&version)
	tracker.Expect(key, "200")
	if tracker.Expect(key, "100"); tracker.Visible(key) {
		t.Error("An earlier write that answered later has lowered the floor")
	}
}

func TestADoubtLastsUntilTheCacheHasReachedALiveRead(t *testing.T) {
	key, version := cache.NewObjectName("ns", "a"), storeAt("100")
	doubts := NewDoubts(&Baseline{}, &version)
	if doubts.Raise(key); !doubts.About(key) || doubts.About(cache.NewObjectName("ns", "b")) {
		t.Error("The doubt is not about exactly its key")
	}
	if err := doubts.Resolve(key, func() (string, error) { return "200", nil }); err != nil || !doubts.About(key) {
		t.Errorf("A cache that trails the read is trusted: %v", err)
	}
	if version = "200"; doubts.About(key) {
		t.Error("A cache that has caught up is doubted")
	}
}
