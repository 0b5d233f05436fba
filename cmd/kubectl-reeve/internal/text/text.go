// Package text puts facts into words that are safe to print.
package text

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/duration"
)

// Escape writes as Go would whatever could move the cursor, or hide or reorder text.
func Escape(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

var plainWord = regexp.MustCompile(`^[\w.,:/=@+-]+$`)

// Word returns text as one word of a shell's command.
func Word(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Count returns "1 pod" or "2 pods".
func Count[N int | int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Few lists the first items of a list that may be long.
func Few(items []string) string {
	const most = 3
	if len(items) > most+1 {
		items = append(items[:most:most], fmt.Sprintf("%d more", len(items)-most))
	}
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// Span returns the time between two moments, as kubectl shows ages.
func Span(from, to time.Time) string { return duration.HumanDuration(max(0, to.Sub(from))) }
