// Package manual reads the pages under docs/, so that tests can follow them.
package manual

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type block struct{ section, heading, language, text string }

// Page is one page's code blocks.
type Page struct {
	tb       testing.TB
	file     string
	blocks   []block
	followed map[string]bool
}

// Read reads a page of the repository at root. Given second-level headings, it reads only those sections.
func Read(tb testing.TB, root, name string, sections ...string) *Page {
	tb.Helper()
	p := &Page{tb: tb, file: filepath.Join("docs", name), followed: map[string]bool{}}
	content, err := os.ReadFile(filepath.Join(root, p.file))
	if err != nil {
		tb.Fatal(err)
	}
	var current block
	open := false
	for line := range strings.Lines(string(content)) {
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case fence && open:
			p.blocks, open = append(p.blocks, current), false
		case fence:
			current.language, current.text, open = language, "", true
		case open:
			current.text += line
		case strings.HasPrefix(line, "#"):
			current.heading = strings.Trim(line, "# \n")
			if strings.HasPrefix(line, "## ") {
				current.section = current.heading
			}
		}
	}
	if len(sections) > 0 {
		p.blocks = slices.DeleteFunc(p.blocks, func(b block) bool { return !slices.Contains(sections, b.section) })
	}
	return p
}

// Commands returns the sh blocks directly under a heading.
func (p *Page) Commands(heading string) string {
	p.tb.Helper()
	p.followed[heading] = true
	return p.under(heading, "sh")
}

// YAML returns the yaml blocks directly under a heading.
func (p *Page) YAML(heading string) string {
	p.tb.Helper()
	return p.under(heading, "yaml")
}

func (p *Page) under(heading, language string) string {
	p.tb.Helper()
	var text strings.Builder
	for _, b := range p.blocks {
		if b.heading == heading && b.language == language {
			text.WriteString(b.text)
		}
	}
	if text.Len() == 0 {
		p.tb.Fatalf("%s has no %s block under %q", p.file, language, heading)
	}
	return text.String()
}

// WantFollowed fails the test if the page has commands that it has not taken.
func (p *Page) WantFollowed() {
	p.tb.Helper()
	if i := slices.IndexFunc(p.blocks, func(b block) bool { return b.language == "sh" && !p.followed[b.heading] }); i >= 0 {
		p.tb.Errorf("No test runs the commands of %s under %q", p.file, p.blocks[i].heading)
	}
}
