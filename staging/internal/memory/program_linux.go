package memory

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapProgram gives back the pages of the program's file. Most were touched only to initialize the libraries. Those
// that are needed again are still in the page cache, which the kernel may now shrink by the rest.
func unmapProgram() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	mappings, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		return err
	}
	for _, r := range unchangedRanges(string(mappings), program) {
		if _, _, errno := unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, unix.MADV_DONTNEED); errno != 0 {
			return errno
		}
	}
	return nil
}

type addressRange struct{ start, end uintptr }

// unchangedRanges returns the read-only mappings of a file, but none with a page that differs from the file. The
// loader and debuggers make such pages, and the change would be lost.
func unchangedRanges(smaps, file string) (ranges []addressRange) {
	var last addressRange
	var wanted bool
	for line := range strings.Lines(smaps) {
		var r addressRange
		var permissions string
		if strings.HasPrefix(line, "Anonymous:") {
			if wanted && strings.Fields(line)[1] == "0" {
				ranges = append(ranges, last)
			}
			wanted = false
		} else if strings.HasSuffix(line, " "+file+"\n") {
			_, err := fmt.Sscanf(line, "%x-%x %s", &r.start, &r.end, &permissions)
			last, wanted = r, err == nil && !strings.Contains(permissions, "w")
		}
	}
	return ranges
}
