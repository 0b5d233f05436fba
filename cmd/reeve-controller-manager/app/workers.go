package app

import (
	"fmt"
	"strconv"
	"strings"
)

const maxWorkers = 1000

// workerCount is the value of a --concurrent-*-syncs flag.
type workerCount int

func newWorkerCount(target *int, initial int) *workerCount {
	*target = initial
	return (*workerCount)(target)
}

func (w *workerCount) Set(text string) error {
	count, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || count < 1 || count > maxWorkers {
		return fmt.Errorf("must be a whole number from 1 to %d", maxWorkers)
	}
	*w = workerCount(count)
	return nil
}

func (w *workerCount) String() string { return strconv.Itoa(int(*w)) }

func (*workerCount) Type() string { return "int" }
