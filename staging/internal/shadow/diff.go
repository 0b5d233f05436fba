package shadow

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	unset  = "(unset)"
	hidden = "(hidden)"
	// longestText bounds each path and value, in characters.
	longestText = 120
)

// bookkeeping is the API server's, whatever a write says.
var bookkeeping = []string{"apiVersion", "kind", "metadata.managedFields", "metadata.resourceVersion"}

// public matches the fields whose text is shown: names, addresses, times and fixed words. A diff goes to
// terminals and logs, and variables, commands, annotations, messages and fields that are unknown here can hold secrets.
var public = regexp.MustCompile(`^\.(` + strings.Join([]string{
	`metadata\.(name|generateName|namespace|uid|finalizers|ownerReferences\.\w+|(creation|deletion)Timestamp|labels\..+)`,
	`metadata\.annotations\.deployment\.kubernetes\.io/(revision|revision-history|desired-replicas|max-replicas)`,
	`metadata\.annotations\.endpoints\.kubernetes\.io/(last-change-trigger-time|over-capacity)`,
	`(addressType|(subsets|endpoints|ports)\..+)`,
	`spec\.(podCIDRs?|nodeName|finalizers|type|(taints|selector|ports)\..+)`,
	`spec(\.template\.spec)?\.(containers|initContainers)\.(name|image)`,
	`(rules|status\.(hard|used))\..+`,
	`spec\.template\.metadata\.labels\..+`,
	`status\.(phase|disruptedPods\..+|conditions\.(type|status|reason|\w+Time))`,
}, "|") + `)$`)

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
			all = append(all, Change{Path: shorten(path), From: from[path].String(), To: to[path].String()})
		}
	}
	return all, nil
}

// leaf is one scalar. Its zero value stands for none.
type leaf struct {
	value string
	// private marks text that may hold a secret.
	private bool
}

func (l leaf) String() string {
	if l.private {
		return hidden
	}
	return shorten(cmp.Or(l.value, unset))
}

// leaves maps the path of each scalar to its value.
type leaves map[string]leaf

func leavesOf(object []byte) (leaves, error) {
	var tree map[string]any
	if err := json.Unmarshal(object, &tree); err != nil {
		return nil, err
	}
	found := leaves{}
	found.add("", "", tree)
	return found, nil
}

// add takes the path twice: as it is shown, and as a pattern, with no list's item in it.
func (l leaves) add(path, pattern string, node any) {
	if slices.Contains(bookkeeping, path) {
		return
	}
	switch node := node.(type) {
	case nil:
	case map[string]any:
		for key, child := range node {
			l.add(strings.TrimPrefix(path+step(key), "."), pattern+"."+key, child)
		}
	case []any:
		for i, name := range itemNames(node) {
			l.add(path+"["+name+"]", pattern, node[i])
		}
	case string:
		l[path] = leaf{value: strconv.Quote(node), private: !public.MatchString(pattern)}
	default:
		l[path] = leaf{value: fmt.Sprint(node)}
	}
}

func step(key string) string {
	if plain(key) {
		return "." + key
	}
	return "[" + strconv.Quote(key) + "]"
}

func plain(word string) bool {
	return word != "" &&
		!strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' })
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
