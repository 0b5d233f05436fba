package gameserveringress

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"
)

const (
	// maxText bounds a template's output and each string on the way to it. An
	// object's annotations cannot be larger in all.
	maxText = 256 << 10
	// maxWork bounds the sum of those strings for one object.
	maxWork = 4 * maxText
)

var (
	errTooLarge = errors.New("the template makes a text of more than 256 KiB, or more than 1 MiB in all")
	errLoops    = errors.New("a template may not use range, template or block")

	// verbs finds what lies between a % and its letter, where widths are.
	verbs   = regexp.MustCompile(`%[^a-zA-Z%]*`)
	numbers = regexp.MustCompile(`[0-9]+|\*`)
)

// executionError leaves a usable result, as it does in Octops.
type executionError struct {
	error
}

// renderer fills in one object's templates, within a bound on time and memory.
type renderer struct {
	data templateData
	work int
}

type templateData struct {
	Name string
	Port int32
}

func newRenderer(name string, port int32) *renderer {
	return &renderer{data: templateData{Name: name, Port: port}}
}

// render returns text itself if it is no template, or if its output is empty.
func (r *renderer) render(text string) (string, error) {
	if !strings.Contains(text, "{{") || !strings.Contains(text, "}}") {
		return text, nil
	}
	parsed, err := template.New("value").Funcs(r.boundedFuncs()).Parse(text)
	if err != nil {
		return "", err
	}
	if parsed.Tree != nil && loops(parsed.Root) {
		return "", errLoops
	}
	output := &boundedWriter{renderer: r}
	switch err = parsed.Execute(output, r.data); {
	case errors.Is(err, errTooLarge):
		return "", errTooLarge
	case err != nil:
		err = executionError{err}
	}
	return cmp.Or(output.text.String(), text), err
}

func loops(node parse.Node) bool {
	switch node := node.(type) {
	case *parse.RangeNode, *parse.TemplateNode:
		return true
	case *parse.ListNode:
		return node != nil && slices.ContainsFunc(node.Nodes, loops)
	case *parse.IfNode:
		return loops(node.List) || loops(node.ElseList)
	case *parse.WithNode:
		return loops(node.List) || loops(node.ElseList)
	default:
		return false
	}
}

// spend accounts for added more bytes, in a string that is then size long.
func (r *renderer) spend(added, size int) error {
	if r.work += added; size > maxText || r.work > maxWork {
		return errTooLarge
	}
	return nil
}

type boundedWriter struct {
	renderer *renderer
	text     strings.Builder
}

func (w *boundedWriter) Write(p []byte) (int, error) {
	if err := w.renderer.spend(len(p), w.text.Len()+len(p)); err != nil {
		return 0, err
	}
	return w.text.Write(p)
}

// boundedFuncs replaces each built-in function that can make a string longer.
func (r *renderer) boundedFuncs() template.FuncMap {
	bounded := func(estimate int, build func() string) (string, error) {
		// The estimate stops a huge string before it is built. Escaping can
		// multiply it by a few, so the result is checked as well.
		if estimate > maxWork {
			return "", errTooLarge
		}
		text := build()
		return text, r.spend(len(text), len(text))
	}
	joining := func(join func(...any) string) func(...any) (string, error) {
		return func(args ...any) (string, error) {
			return bounded(lengthOf(args), func() string { return join(args...) })
		}
	}
	return template.FuncMap{
		"print": joining(fmt.Sprint), "println": joining(fmt.Sprintln),
		"html": joining(template.HTMLEscaper), "js": joining(template.JSEscaper), "urlquery": joining(template.URLQueryEscaper),
		"printf": func(format string, args ...any) (string, error) {
			return bounded(formattedLength(format, args), func() string { return fmt.Sprintf(format, args...) })
		},
	}
}

// lengthOf estimates the length of args as text.
func lengthOf(args []any) int {
	const anyOtherValue = 128
	length := 0
	for _, arg := range args {
		if text, ok := arg.(string); ok {
			length += len(text)
		} else {
			length += anyOtherValue
		}
	}
	return length
}

// formattedLength estimates what printf would make. Any verb can print any
// argument, and take its width from any.
func formattedLength(format string, args []any) int {
	longest, widest := 0, 0
	for _, arg := range args {
		longest = max(longest, lengthOf([]any{arg}))
		switch width := arg.(type) {
		case int:
			widest = max(widest, min(max(width, -width), maxWork))
		case int32:
			widest = max(widest, int(width))
		}
	}
	length := len(format) + lengthOf(args)
	for _, verb := range verbs.FindAllString(format, -1) {
		if strings.Contains(verb, "[") {
			length += longest
		}
		for _, number := range numbers.FindAllString(verb, -1) {
			width, _ := strconv.Atoi(number) // too many digits give the largest int
			if number == "*" {
				width = widest
			}
			length += min(width, maxWork)
		}
		if length > maxWork {
			break
		}
	}
	return length
}
