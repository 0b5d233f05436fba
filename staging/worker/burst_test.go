package worker

import (
	"strconv"
	"testing"
	"time"
)

func TestWhomABurstConcerns(t *testing.T) {
	for name, test := range map[string]struct {
		// So many other namespaces have so many changes each, and then this one has own.
		others, each, own int
		pause             time.Duration
		want              bool
	}{
		"a few changes of its own":         {own: burstSize - 1},
		"its own storm":                    {own: burstSize, want: true},
		"another's storm":                  {others: 1, each: 10000},
		"a few changes in another's storm": {others: 1, each: 10000, own: burstShare - 1},
		"more than its share in that":      {others: 1, each: 10000, own: burstShare, want: true},
		"four storms":                      {others: 4, each: 1000},
		"five storms":                      {others: 5, each: 1000, want: true},
		"a change in every namespace":      {others: 1000, each: 1, want: true},
		"a burst that has ended":           {others: 5, each: 1000, own: 1000, pause: burstSpan},
	} {
		var a arrivals
		now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		for i := range test.others * test.each {
			a.inBurst(strconv.Itoa(i%test.others), now)
		}
		for range test.own {
			a.inBurst("shop", now)
		}
		if have := a.inBurst("shop", now.Add(test.pause)); have != test.want || len(a.shares) > burstSize {
			t.Errorf("After %s: want %t, have %t, with %d changes kept", name, test.want, have, len(a.shares))
		}
	}
}
