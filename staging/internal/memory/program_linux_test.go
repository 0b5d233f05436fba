package memory

import (
	"slices"
	"testing"
)

func TestOnlyUnchangedPagesOfTheProgramAreUnmapped(t *testing.T) {
	const smaps = `00400000-00500000 r-xp 00000000 fe:00 7     /opt/my bin/reeve
Rss:        512 kB
Anonymous:    0 kB
00500000-00600000 r--p 00100000 fe:00 7     /opt/my bin/reeve
Anonymous:    4 kB
00600000-00700000 rw-p 00200000 fe:00 7     /opt/my bin/reeve
Anonymous:    0 kB
00700000-00800000 r--p 00000000 00:00 0
Anonymous:    0 kB
00800000-00900000 r-xp 00000000 fe:00 8     /lib/libc.so
Anonymous:    0 kB
`
	if have := unchangedRanges(smaps, "/opt/my bin/reeve"); !slices.Equal(have, []addressRange{{0x400000, 0x500000}}) {
		t.Errorf("It would unmap %x", have)
	}
}
