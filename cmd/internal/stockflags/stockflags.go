// Package stockflags knows the flags that Reeve shares with kube-controller-manager.
package stockflags

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/staging/roster"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// Kind is how a flag is read.
type Kind string

// The kinds.
const (
	// Plain has one value, and the last mention counts.
	Plain Kind = ""
	// Switch is a boolean.
	Switch Kind = "Switch"
	// File names a file.
	File Kind = "File"
	// List has mentions that add up.
	List Kind = "List"
	// KeyPairs is a List of "certificate,key[:domains]".
	KeyPairs Kind = "KeyPairs"
)

// Flag is one that both programs have.
type Flag struct {
	Name string
	Kind Kind
	// Controller is empty for a flag of the whole daemon.
	Controller string
	// Default is the same in both programs. Only the flags in Shared have one.
	Default string
}

// For returns the flags in Shared of some controllers.
func For(set controllers.Set) []Flag { return filter(Shared, set) }

// Carried returns all flags that a daemon with some controllers takes over from stock.
func Carried(set controllers.Set) []Flag { return filter(slices.Concat(Shared, tuning, general), set) }

func filter(flags []Flag, set controllers.Set) []Flag {
	return slices.DeleteFunc(slices.Clone(flags), func(flag Flag) bool { return flag.Controller != "" && !set.Has(flag.Controller) })
}

// Values returns what the daemon publishes of its flags, as one would type them.
func Values(flags *pflag.FlagSet) map[string]string {
	values := map[string]string{}
	for _, name := range []string{ServiceAccounts, CronJobZone} {
		values[name] = strings.TrimSpace(flags.Lookup(name).Value.String())
	}
	for _, flag := range Shared {
		values[flag.Name] = flags.Lookup(flag.Name).Value.String()
	}
	return values
}

// ValuesIn returns the values that count on one of stock's command lines, or nil if the flag is absent.
func (f Flag) ValuesIn(command stockpod.Command) []string {
	values := command.Values(f.Name)
	if f.Kind == Switch {
		values = command.Switches(f.Name)
	}
	if f.Kind == List || f.Kind == KeyPairs {
		return values
	}
	return values[max(0, len(values)-1):]
}

// In returns the flag's value on one of stock's command lines.
func (f Flag) In(command stockpod.Command) string {
	if values := f.ValuesIn(command); len(values) > 0 {
		return strings.Join(values, ",")
	}
	return f.Default
}

// Agreed is ValuesIn for some pods of stock's, which must agree. It returns nil for a default.
func (f Flag) Agreed(pods []stockpod.Pod) ([]string, error) {
	first := pods[0]
	value := f.In(first.Command)
	for _, other := range pods[1:] {
		if theirs := f.In(other.Command); !f.Same(value, theirs) {
			return nil, fmt.Errorf("%s has --%s=%s on node %s, but %q on node %s: make them agree first", stockpod.Program, f.Name, value, first.Node, theirs, other.Node)
		}
	}
	switch {
	case f.Default != "" && f.Same(value, f.Default):
		return nil, nil
	case strings.Contains(value, "$"):
		// The kubelet, systemd or a shell fills such a value in, from variables that Reeve lacks.
		return nil, fmt.Errorf("%s's --%s=%s holds a variable: write its value out", stockpod.Program, f.Name, value)
	}
	return f.ValuesIn(first.Command), nil
}

// Args returns the arguments that give the flag these values.
func (f Flag) Args(values []string) []string {
	args := make([]string, len(values))
	for i, value := range values {
		args[i] = "--" + f.Name + "=" + value
	}
	return args
}

// Files returns the paths in one of the flag's values.
func (f Flag) Files(value string) []string {
	switch {
	case f.Kind == KeyPairs:
		pair, _, _ := strings.Cut(value, ":")
		return strings.Split(pair, ",")
	case f.Kind == File && value != "":
		return []string{value}
	}
	return nil
}

// Same reports whether two values of the flag mean the same, as 1m and 60s do.
func (f Flag) Same(a, b string) bool { return f.canonical(a) == f.canonical(b) }

func (f Flag) canonical(value string) string {
	if f.Name == RootCAFile || f.Kind == File && f.Controller != "" {
		// Each program may have its own copy of the file.
		return strconv.FormatBool(value != "")
	}
	if on, err := strconv.ParseBool(value); err == nil && f.Kind == Switch {
		return strconv.FormatBool(on)
	}
	if duration, err := time.ParseDuration(value); err == nil {
		return duration.String()
	}
	if number, err := strconv.ParseFloat(value, 64); err == nil {
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return strings.ToLower(strings.Join(roster.ListItems([]string{value}), ","))
}
