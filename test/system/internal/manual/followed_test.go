package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The system tests are too slow for every change, so this only reads them.
func TestSomeTestRunsEachCommandOfTheSwitchingPages(t *testing.T) {
	for _, name := range []string{"swap.md", "switching.md"} {
		source := testsThatRead(t, name)
		for _, b := range Read(t, root, name).blocks {
			switch b.language {
			case "text", "yaml", "ini":
			case "sh":
				taken := regexp.MustCompile(`(?m)^\t+\w.*\.(follow\(.*, |Commands\()"` + regexp.QuoteMeta(b.heading) + `"`)
				if !taken.MatchString(source) {
					t.Errorf("No system test runs the commands of %s under %q", name, b.heading)
				}
			default:
				t.Errorf("%s has a %q block under %q. Mark commands as sh, and output as text", name, b.language, b.heading)
			}
		}
	}
}

// testsThatRead returns the source of the system tests that name a page.
func testsThatRead(t *testing.T, page string) string {
	t.Helper()
	var source strings.Builder
	for _, folder := range []string{"test/system", "test/system/machine"} {
		files, err := filepath.Glob(filepath.Join(root, folder, "*_test.go"))
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if strings.Contains(string(content), `"`+page+`"`) {
				source.Write(content)
			}
		}
	}
	return source.String()
}
