package benchmark

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"
)

var rounds = flag.Int("rounds", 3, "How many runs each figure is the median of.")

// A figure is one line of a report. Less is better.
type figure struct {
	name, unit string
	// target is the highest ratio that passes, or 0 if any does.
	target float64
}

// run holds what one run has measured.
type run map[figure]float64

// series holds the runs of one column.
type series struct {
	name string
	runs []run
}

func (s series) values(f figure) []float64 {
	values := make([]float64, len(s.runs))
	for i, r := range s.runs {
		values[i] = r[f]
	}
	return values
}

func (s series) median(f figure) float64 { return percentile(s.values(f), 50) }

// repeat makes a series of runs.
func repeat(name string, measure func() run) series {
	s := series{name: name}
	for range *rounds {
		s.runs = append(s.runs, measure())
	}
	return s
}

// compare lets the two managers take turns, since a machine's speed drifts, and reports.
func compare(b *testing.B, figures []figure, measure func(contender) run) (peer, ours series) {
	b.Helper()
	peer, ours = series{name: "stock"}, series{name: "Reeve"}
	for range *rounds {
		peer.runs = append(peer.runs, measure(stock))
		ours.runs = append(ours.runs, measure(reeve))
	}
	report(b, figures, peer, ours)
	return peer, ours
}

// report prints a Markdown table of medians, with each run, and fails if a ratio misses its target.
func report(b *testing.B, figures []figure, peer, ours series) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	fmt.Printf("\n%s\n\n| figure | %s | %s | ratio | target | runs |\n| --- | --- | --- | --- | --- | --- |\n", b.Name(), peer.name, ours.name)
	for _, f := range figures {
		left, right := peer.median(f), ours.median(f)
		target := ""
		if f.target > 0 {
			target = digits(f.target, 3)
		}
		fmt.Printf("| %s | %s %s | %s %[3]s | %[5]s | %s | %.4g, %.4g |\n",
			f.name, digits(left, 3), f.unit, digits(right, 3), digits(right/left, 2), target, peer.values(f), ours.values(f))
		if left <= 0 || right <= 0 {
			b.Errorf("%s was not measured", f.name)
		} else if f.target > 0 && right > f.target*left {
			b.Errorf("%s: the ratio is %.3f, and the target %s", f.name, right/left, target)
		}
	}
	fmt.Println()
}

// digits rounds a fraction to so many significant digits.
func digits(value float64, significant int) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', significant, 64)
}

func percentile[T cmp.Ordered](samples []T, percent int) T {
	return slices.Sorted(slices.Values(samples))[min(len(samples)*percent/100, len(samples)-1)]
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
