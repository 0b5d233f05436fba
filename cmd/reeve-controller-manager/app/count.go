package app

import (
	"fmt"
	"strconv"
	"strings"
)

const maxCount = 1000

// countValue is the value of a flag that gives a number of workers or of endpoints.
type countValue int

func newCount(target *int, initial int) *countValue {
	*target = initial
	return (*countValue)(target)
}

func (c *countValue) Set(text string) error {
	count, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || count < 1 || count > maxCount {
		return fmt.Errorf("must be a whole number from 1 to %d", maxCount)
	}
	*c = countValue(count)
	return nil
}

func (c *countValue) String() string { return strconv.Itoa(int(*c)) }

func (*countValue) Type() string { return "int" }
