package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const root = "../../../.."

var (
	fenced      = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^):]+)\)`) // A colon means another site.
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// The generated list of controllers links to each row's Page, so this checks those too.
func TestLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	if err != nil || len(pages) == 0 {
		t.Fatalf("Found no pages: %v", err)
	}
	pages = append(pages, filepath.Join(root, "README.md"), filepath.Join(root, "CHANGELOG.md"))
	texts, anchors := map[string]string{}, map[string]bool{}
	for _, page := range pages {
		texts[page] = prose(t, page)
		for _, anchor := range anchorsOf(texts[page]) {
			anchors[page+"#"+anchor] = true
		}
	}
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(texts[page], -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", filepath.Base(page), match[1])
			} else if anchor != "" && !anchors[target+"#"+anchor] {
				t.Errorf("%s links to %s, which is no heading", filepath.Base(page), match[1])
			}
		}
	}
}

// prose returns a page without its code blocks.
func prose(t *testing.T, page string) string {
	t.Helper()
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return fenced.ReplaceAllString(string(content), "")
}

// anchorsOf derives anchors from headings as GitHub does.
func anchorsOf(text string) []string {
	var anchors []string
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "#") {
			title := strings.ToLower(strings.Trim(line, "# \n"))
			anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(title, ""), " ", "-"))
		}
	}
	return anchors
}
