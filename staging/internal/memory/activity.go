package memory

const (
	// These are values of GOGC: by how many percent the heap may outgrow what is live.
	defaultPercent, restPercent = 100, 50

	// burstHeadroom is the least growth in a burst. Otherwise a small heap would be collected many times a second.
	burstHeadroom = 24 << 20
	// smallestHeap is the size of which Go takes the percentage, if less is live.
	smallestHeap = 4 << 20

	// A burst begins with a second that allocates this share of the live heap, and at least burstBytes.
	burstShare, burstBytes = 16, 2 << 20
	// It ends after so many seconds that do not.
	quietSeconds = 10
)

// heap is in bytes. allocated counts from the start of the process.
type heap struct{ live, allocated uint64 }

// activity tells a burst of work from rest.
type activity struct {
	allocated uint64
	// burstLeft counts down the quiet seconds. It is 0 at rest.
	burstLeft int
}

// after takes one more second into account.
func (a activity) after(now heap) (next activity, burstEnded bool) {
	next = activity{allocated: now.allocated, burstLeft: max(0, a.burstLeft-1)}
	if now.allocated-a.allocated >= max(now.live/burstShare, burstBytes) {
		next.burstLeft = quietSeconds
	}
	return next, a.burstLeft > 0 && next.burstLeft == 0
}

// percent trades memory for CPU in a burst, and CPU for memory at rest.
func (a activity) percent(now heap) int {
	if a.burstLeft == 0 {
		return restPercent
	}
	return max(defaultPercent, int(100*burstHeadroom/max(now.live, smallestHeap))) //nolint:gosec // at most 600
}
