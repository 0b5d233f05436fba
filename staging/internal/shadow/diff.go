package shadow

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	unset = "(unset)"
	// longestText bounds each path and value, in characters.
	longestText = 120
)

// bookkeeping is the API server's, whatever a write says.
var bookkeeping = []string{"apiVersion", "kind", "metadata.managedFields", "metadata.resourceVersion"}

// Change is what a write would do to one field. Its text is safe to print.
type Change struct {
	Path, From, To string
}

func (c Change) String() string { return c.Path + ": " + c.From + " -> " + c.To }

// changes compares two JSON objects field by field, in order of path.
func changes(before, after []byte) ([]Change, error) {
	from, err := leavesOf(before)
	if err != nil {
		return nil, err
	}
	to, err := leavesOf(after)
	if err != nil {
		return nil, err
	}
	var all []Change
	for _, path := range sets.List(sets.KeySet(from).Union(sets.KeySet(to))) {
		if from[path] != to[path] {
			all = append(all, Change{Path: shorten(path), From: shorten(cmp.Or(from[path], unset)), To: shorten(cmp.Or(to[path], unset))})
		}
	}
	return all, nil
}

// leaves maps the path of each scalar to its value.
type leaves map[string]string

func leavesOf(object []byte) (leaves, error) {
	var tree map[string]any
	if err := json.Unmarshal(object, &tree); err != nil {
		return nil, err
	}
	found := leaves{}
	found.add("", tree)
	return found, nil
}

func (l leaves) add(path string, node any) {
	if slices.Contains(bookkeeping, path) {
		return
	}
	switch node := node.(type) {
	case nil:
	case map[string]any:
		for key, child := range node {
			l.add(strings.TrimPrefix(path+step(key), "."), child)
		}
	case []any:
		for i, name := range itemNames(node) {
			l.add(path+"["+name+"]", node[i])
		}
	case string:
		l[path] = strconv.Quote(node)
	default:
		l[path] = fmt.Sprint(node)
	}
}

func step(key string) string {
	if plain(key) {
		return "." + key
	}
	return "[" + strconv.Quote(key) + "]"
}

func plain(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' })
}

// itemNames tells a list's items apart by a field where it can, so that a new
// condition or container does not show as a change of all that follow it.
func itemNames(items []any) []string {
	names := make([]string, len(items))
	for _, field := range []string{"type", "name", "key"} {
		for i, item := range items {
			fields, _ := item.(map[string]any)
			if names[i], _ = fields[field].(string); names[i] != "" && !plain(names[i]) {
				names[i] = strconv.Quote(names[i])
			}
		}
		if distinct := sets.New(names...); distinct.Len() == len(items) && !distinct.Has("") {
			return names
		}
	}
	for i := range items {
		names[i] = strconv.Itoa(i)
	}
	return names
}

func shorten(text string) string {
	if characters := []rune(text); len(characters) > longestText {
		return string(characters[:longestText]) + "..."
	}
	return text
}
