package gameserveringress

import (
	"errors"
	"strings"
	"testing"
)

func TestRender(t *testing.T) {
	for text, want := range map[string]string{
		"plain {{":                                 "plain {{",
		"/{{ .Name }}:{{ .Port }}":                 "/g1:7101",
		`{{ printf "%s-%06d" .Name .Port }}`:       "g1-007101",
		`{{ if eq .Name "g1" }}a{{else}}b{{end}}`:  "a",
		`{{ urlquery "a b" | print "x" }}`:         "xa+b",
		`{{ "" }}`:                                 `{{ "" }}`,
		`{{ define "unused" }}x{{ end }}`:          `{{ define "unused" }}x{{ end }}`,
		`{{ printf "%262144s" "" | len }} is most`: "262144 is most",
	} {
		if have, err := newRenderer("g1", 7101).render(text); have != want || err != nil {
			t.Errorf("%s: want %q, have %q, %v", text, want, have, err)
		}
	}
}

func TestRenderKeepsOctopsResultOnAnExecutionError(t *testing.T) {
	for text, want := range map[string]string{"/{{ .Typo }}/x": "/", "{{ .Typo }}": "{{ .Typo }}"} {
		if have, err := newRenderer("g1", 7101).render(text); have != want || !errors.As(err, new(executionError)) {
			t.Errorf("%s: want %q, have %q, %v", text, want, have, err)
		}
	}
}

func TestRenderRefusesWhatHasNoBound(t *testing.T) {
	const big = `{{ $a := printf "%200000s" "" }}`
	for text, want := range map[string]error{
		"{{ range 1000000000 }}{{ end }}":                                    errLoops,
		"{{ if 1 }}{{ else }}{{ with 1 }}{{ range 9 }}{{end}}{{end}}{{end}}": errLoops,
		`{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`:      errLoops,
		`{{ block "a" . }}x{{ end }}`:                                        errLoops,
		`{{ printf "%262145s" "" | len }}`:                                   errTooLarge,
		`{{ printf "` + strings.Repeat("%999999[1]d", 20000) + `" 1 }}`:      errTooLarge,
		`{{ printf "` + strings.Repeat("%[1]*[1]d", 20000) + `" 999999 }}`:   errTooLarge,
		big + `{{ printf "` + strings.Repeat("%[1]s", 40000) + `" $a }}`:     errTooLarge,
		big + "{{ print " + strings.Repeat("$a ", 50000) + "}}":              errTooLarge,
		big + "{{ $a }}{{ $a }}":                                             errTooLarge,
		big + strings.Repeat("{{ $b := html $a }}", 10000):                   errTooLarge,
	} {
		if _, err := newRenderer("g1", 7101).render(text); !errors.Is(err, want) {
			t.Errorf("%.80s: want %v, have %v", text, want, err)
		}
	}
}
