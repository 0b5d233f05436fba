package stockpod

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Command is the words of a command line, without quotes.
type Command []string

// word is a run of characters, in which quotes may hold spaces.
var word = regexp.MustCompile(`(?:"[^"\n]*"|'[^'\n]*'|\S)+`)

// NewCommand splits each argument further, since some installers wrap the whole command line in "sh -c".
func NewCommand(args ...string) Command {
	var command Command
	for _, arg := range args {
		if strings.HasPrefix(arg, "--") && !strings.Contains(arg, " -") {
			if flag, _, _ := strings.Cut(arg, "="); !strings.ContainsAny(flag, " \t\n") && !strings.ContainsAny(arg, `"'`+"\n") {
				command = append(command, arg) // one flag, whose value may hold a space
				continue
			}
		}
		for _, found := range word.FindAllString(arg, -1) {
			bare := strings.NewReplacer(`"`, "", `'`, "").Replace(found)
			if strings.Contains(bare, " -") { // a quoted command line
				command = append(command, strings.Fields(bare)...)
			} else {
				command = append(command, bare)
			}
		}
	}
	return command
}

// CommandOf returns what a pod's containers run. It fills in the variables that the pod spells out, as the kubelet does.
func CommandOf(pod *corev1.Pod) Command {
	var words Command
	for _, container := range pod.Spec.Containers {
		args := slices.Concat(container.Command, container.Args)
		for _, variable := range slices.Backward(container.Env) { // the last of a name counts, and may use earlier ones
			for i := range args {
				if variable.ValueFrom == nil {
					args[i] = strings.ReplaceAll(args[i], "$("+variable.Name+")", variable.Value)
				}
			}
		}
		words = append(words, NewCommand(args...)...)
	}
	return words
}

// Arguments returns stock's own, without what a launcher or a shell has put around them.
func (c Command) Arguments() []string {
	isProgram := func(word string) bool { return path.Base(word) == Program && !strings.HasPrefix(word, "-") }
	args := slices.Clone(c[slices.IndexFunc(c, isProgram)+1:])
	if i := slices.IndexFunc(args, redirection.MatchString); i >= 0 {
		return args[:i]
	}
	return args
}

var redirection = regexp.MustCompile(`^[\d&]?[>|]`)

// Values returns each value that is given to a flag, named without its dashes.
func (c Command) Values(flag string) []string {
	return c.values(flag, func(next int) string {
		if next < len(c) {
			return c[next]
		}
		return ""
	})
}

// Switches is Values for a boolean flag, which never takes the next word.
func (c Command) Switches(flag string) []string {
	return c.values(flag, func(int) string { return "true" })
}

func (c Command) values(flag string, bare func(next int) string) []string {
	var values []string
	for i, arg := range c {
		name, value, inline := strings.Cut(arg, "=")
		// Stock takes underscores for dashes, and -v for --v.
		if strings.ReplaceAll(name, "_", "-") != "--"+flag && (len(flag) > 1 || name != "-"+flag) {
			continue
		}
		if !inline {
			value = bare(i + 1)
		}
		values = append(values, value)
	}
	return values
}

// Value returns a flag's last value, which is the one that counts.
func (c Command) Value(flag, otherwise string) string { return last(c.Values(flag), otherwise) }

// Enabled is Value for a boolean flag.
func (c Command) Enabled(flag string, otherwise bool) bool {
	on, err := strconv.ParseBool(last(c.Switches(flag), ""))
	return on || err != nil && otherwise
}

func last(values []string, otherwise string) string {
	if len(values) == 0 {
		return otherwise
	}
	return values[len(values)-1]
}

// Controllers returns the value of --controllers, whose repeats add up.
func (c Command) Controllers() Controllers {
	values := c.Values("controllers")
	if values == nil {
		return Controllers{"*"}
	}
	return strings.Split(strings.Join(values, ","), ",")
}

// The garbage collector's name, and the flag of its own that turns it off too.
const (
	GarbageCollector       = "garbage-collector-controller"
	EnableGarbageCollector = "enable-garbage-collector"
)

// Runs reports whether the command line turns a controller on. It takes its name, followed by its aliases.
func (c Command) Runs(names []string) bool {
	return (names[0] == TokenController || c.Controllers().Runs(names)) && c.HasKeyFor(names[0]) &&
		(names[0] != GarbageCollector || c.Enabled(EnableGarbageCollector, true))
}

// Controllers is stock's --controllers. Its methods take one controller's name, followed by its aliases.
type Controllers []string

func (c Controllers) String() string { return strings.Join(c, ",") }

// Runs applies stock's rule, by which the first mention of a controller decides. A variable may turn any on.
func (c Controllers) Runs(names []string) bool {
	for _, item := range c {
		if name, off := strings.CutPrefix(item, "-"); slices.Contains(names, name) {
			return !off
		} else if isVariable(item) {
			return true
		}
	}
	return slices.Contains(c, "*") && !outsideWildcard(names[0])
}

// Without turns a controller off, and keeps the entries about all others.
func (c Controllers) Without(names []string) Controllers {
	if !c.Runs(names) {
		return c
	}
	if c.HasVariable() {
		return append(Controllers{"-" + names[0]}, c.others(names)...)
	}
	return append(c.others(names), "-"+names[0])
}

// HasVariable reports whether a shell or the kubelet fills a part in.
func (c Controllers) HasVariable() bool { return slices.ContainsFunc(c, isVariable) }

func isVariable(item string) bool { return strings.ContainsAny(item, "$`") }

// With turns a controller on, and keeps the entries about all others.
func (c Controllers) With(names []string) Controllers {
	if c.Runs(names) {
		return c
	}
	others := c.others(names)
	if others.Runs(names) {
		return others
	}
	return append(others, names[0])
}

func (c Controllers) others(names []string) Controllers {
	return slices.DeleteFunc(slices.Clone(c), func(item string) bool {
		return item == "" || slices.Contains(names, strings.TrimPrefix(item, "-"))
	})
}
