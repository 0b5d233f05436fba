package memory

const (
	// These are values of GOGC: by how many percent the heap may outgrow what is live.
	defaultPercent, restPercent = 100, 50

	// burstHeadroom is the least growth in a burst. Otherwise a small heap would be collected many times a second.
	burstHeadroom = 24 << 20
	// A heap that is larger than mostHeadroom gets less than the default, down to restPercent.
	mostHeadroom = 256 << 20
	// smallestHeap is the size of which Go takes the percentage, if less is live.
	smallestHeap = 4 << 20

	// A burst lasts while the last windowSeconds have allocated half as much as is live, and at least burstBytes.
	// One busy second is not enough, since autoscalers and heartbeats come in waves.
	windowSeconds, burstBytes = 8, 8 << 20
)

// heap is in bytes. allocated counts from the start of the process.
type heap struct{ live, allocated uint64 }

// activity tells a burst of work from rest.
type activity struct {
	// allocated has a value for each second of the window, the oldest first.
	allocated [windowSeconds]uint64
	inBurst   bool
}

// after takes one more second into account.
func (a activity) after(now heap) (next activity, burstEnded bool) {
	copy(next.allocated[:], append(a.allocated[1:], now.allocated))
	// A burst ends at a lower rate than it begins, or a steady load near the limit would be a row of bursts.
	limit := max(now.live/2, burstBytes)
	if a.inBurst {
		limit /= 2
	}
	next.inBurst = now.allocated-a.allocated[0] >= limit
	return next, a.inBurst && !next.inBurst
}

// percent trades memory for CPU in a burst, and CPU for memory at rest.
func (a activity) percent(now heap) int {
	if !a.inBurst {
		return restPercent
	}
	live := max(now.live, smallestHeap)
	headroom := min(max(live*defaultPercent/100, burstHeadroom), mostHeadroom)
	return max(restPercent, int(100*headroom/live)) //nolint:gosec // at most 600
}
