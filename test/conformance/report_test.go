//go:build system

package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
)

// run is the suite's result on one cluster.
type run struct {
	name string
	// passed has an entry for each test that was not skipped.
	passed map[string]bool
}

func readReport(path string) (map[string]bool, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var suites []struct {
		SpecReports []struct {
			ContainerHierarchyTexts           []string
			LeafNodeType, LeafNodeText, State string
		}
	}
	if err := json.Unmarshal(content, &suites); err != nil {
		return nil, err
	}
	passed := map[string]bool{}
	for _, suite := range suites {
		for _, spec := range suite.SpecReports {
			if spec.LeafNodeType == "It" && spec.State != "skipped" {
				name := strings.Join(append(spec.ContainerHierarchyTexts, spec.LeafNodeText), " ")
				passed[strings.Join(strings.Fields(name), " ")] = spec.State == "passed"
			}
		}
	}
	if len(passed) == 0 {
		return nil, errors.New("no test ran; does FOCUS match any?")
	}
	return passed, nil
}

// judge prints the results. One run must pass every test, and the second of two every test that the first passes.
func judge(t *testing.T, runs []run) {
	t.Helper()
	if slices.ContainsFunc(runs, func(r run) bool { return r.passed == nil }) {
		t.FailNow()
	}
	first, last := runs[0], runs[len(runs)-1]
	tests := slices.Sorted(maps.Keys(first.passed))
	for _, test := range tests {
		for _, r := range runs {
			if !r.passed[test] {
				fmt.Printf("%s fails %s\n", r.name, test)
			}
		}
	}
	printTable(tests, runs)
	if len(runs) == 2 {
		tests = slices.DeleteFunc(tests, func(test string) bool { return !first.passed[test] })
	}
	if len(tests) == 0 {
		t.Error("No test passes under stock, so nothing was compared")
	}
	for _, test := range tests {
		if !last.passed[test] {
			t.Errorf("%s fails %s", last.name, test)
		}
	}
}

// area is a test's special interest group. That of workloads is split by kind.
var area = regexp.MustCompile(`^(\[sig-apps\] \w+( set)?|\[sig-api-machinery\] Garbage collector|\[[^]]*\])`)

func printTable(tests []string, runs []run) {
	byArea := map[string][]string{"all": tests}
	for _, test := range tests {
		name := area.FindString(test)
		byArea[name] = append(byArea[name], test)
	}
	var rows strings.Builder
	rows.WriteString("\nAREA\tTESTS")
	for _, r := range runs {
		fmt.Fprint(&rows, "\t", strings.ToUpper(r.name))
	}
	for _, name := range slices.Sorted(maps.Keys(byArea)) {
		fmt.Fprint(&rows, "\n", name, "\t", len(byArea[name]))
		for _, r := range runs {
			passed := slices.DeleteFunc(slices.Clone(byArea[name]), func(test string) bool { return !r.passed[test] })
			fmt.Fprint(&rows, "\t", len(passed))
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, rows.String())
	_ = table.Flush()
}
