package main

import (
	"errors"
	"fmt"
	"html"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// chartedRow is a row of the first table in performance.md: scenario, figure, stock, Reeve, ratio, target,
// and the ratio on an older release.
var chartedRow = regexp.MustCompile(`(?m)^\|([^|]*)\| ([^|]+) \|[^|]+\|[^|]+\| ([\d.]+) \| ([\d.]+) \|[^|]+\|$`)

const (
	labelWidth, barWidth, valueWidth = 440, 300, 60
	rowHeight, barHeight             = 22, 14
)

// performanceChart draws the page's own table, so that the two cannot differ.
func performanceChart() (string, error) {
	page, err := os.ReadFile("docs/performance.md")
	if err != nil {
		return "", err
	}
	_, table, _ := strings.Cut(string(page), "\n| scenario |")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := chartedRow.FindAllStringSubmatch(table, -1)
	if len(rows) == 0 {
		return "", errors.New("performance.md has no table of scenarios")
	}

	var svg strings.Builder
	fmt.Fprintf(
		&svg,
		`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">`+"\n",
		labelWidth+barWidth+valueWidth,
		(len(rows)+2)*rowHeight,
	)
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	fmt.Fprintf(
		&svg,
		`<text x="8" y="%d" font-weight="bold">Reeve (blue) as a share of kube-controller-manager (grey). The mark is the target; less is better.</text>`+"\n",
		rowHeight-4,
	)
	for i, row := range rows {
		ratio, ratioErr := strconv.ParseFloat(row[3], 64)
		target, targetErr := strconv.ParseFloat(row[4], 64)
		if err := errors.Join(ratioErr, targetErr); err != nil {
			return "", err
		}
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)">`, labelWidth, (i+1)*rowHeight+barHeight/2)
		fmt.Fprintf(&svg, `<text x="%d" y="12" font-weight="bold">%s</text>`, 8-labelWidth,
			html.EscapeString(strings.Trim(row[1], " []")))
		fmt.Fprintf(&svg, `<text x="-8" y="12" text-anchor="end">%s</text>`, html.EscapeString(row[2]))
		fmt.Fprintf(&svg,
			`<rect width="%d" height="%d" fill="#d9d9d9"/><rect width="%.1f" height="%[2]d" fill="#326ce5"/>`, barWidth,
			barHeight, ratio*barWidth)
		fmt.Fprintf(&svg, `<rect x="%.1f" y="-2" width="2" height="%d"/>`, target*barWidth-1, barHeight+4)
		fmt.Fprintf(&svg, `<text x="%d" y="12">%s</text></g>`+"\n", barWidth+8, row[3])
	}
	return svg.String() + "</svg>\n", nil
}
