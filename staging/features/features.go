// Package features decides Kubernetes' feature gates for a program that spans several releases.
//
// The API server's gates cannot be read. So an entry in --feature-gates comes first, then what
// the server's objects show, and last the gate's default in the server's release.
package features

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// The entries that stand for all gates of a stage.
const (
	AllAlpha = "AllAlpha"
	AllBeta  = "AllBeta"
)

// component may stand before the entries of --feature-gates, and before the value of --emulated-version.
const component = "kube"

// Gate is a feature gate, with the minor release in which it reached each stage. 0 means that it has not.
type Gate struct {
	Name                     string
	Alpha, Beta, Default, GA uint
}

// State is what is known of a gate.
type State int

// The states.
const (
	// Unset is off by default. The server may have it on all the same, so a field that is present counts.
	Unset State = iota
	On
	Off
)

// Flag is the value of --feature-gates.
type Flag map[string]bool

// State decides a gate in one release.
func (f Flag) State(gate Gate, release *version.Version) State {
	reached := func(minor uint) bool { return minor != 0 && release.AtLeast(version.MajorMinor(1, minor)) }
	on, given := f[gate.Name]
	switch {
	case given || reached(gate.GA):
	case reached(gate.Beta):
		on, given = f[AllBeta]
	case reached(gate.Alpha):
		on, given = f[AllAlpha]
	}
	switch {
	case given && !on:
		return Off
	case given || reached(gate.Default):
		return On
	}
	return Unset
}

// TurnsOff reports whether an entry turns the named gate off.
func (f Flag) TurnsOff(name string) bool {
	on, given := f[name]
	return given && !on
}

// Set implements pflag.Value. Repeats add up.
func (f Flag) Set(text string) error {
	for entry := range strings.SplitSeq(text, ",") {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		if prefix, rest, found := strings.Cut(entry, ":"); found {
			if prefix = strings.TrimSpace(prefix); prefix != component && prefix != "" {
				return fmt.Errorf("the only component is %q, not %q", component, prefix)
			}
			entry = rest
		}
		name, value, _ := strings.Cut(entry, "=")
		on, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(value)))
		if name = strings.TrimSpace(name); err != nil || name == "" {
			return fmt.Errorf("write %q as NAME=true or NAME=false", entry)
		}
		f[name] = on
	}
	return nil
}

func (f Flag) String() string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		entries = append(entries, name+"="+strconv.FormatBool(f[name]))
	}
	return strings.Join(entries, ",")
}

// Type implements pflag.Value.
func (Flag) Type() string { return "mapStringBool" }

// Emulated is the value of --emulated-version.
type Emulated struct {
	release *version.Version
}

// Limit returns the lower of release and the emulated one.
func (e *Emulated) Limit(release *version.Version) *version.Version {
	if e.release != nil && e.release.LessThan(release) {
		return e.release
	}
	return release
}

// Set implements pflag.Value.
func (e *Emulated) Set(text string) error {
	number := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), component+"="))
	if number == "" {
		return nil
	}
	release, err := version.ParseMajorMinor(number)
	if err != nil || release.Major() != 1 {
		return fmt.Errorf("must be a release of Kubernetes, such as 1.36 or %s=1.36", component)
	}
	e.release = release
	return nil
}

func (e *Emulated) String() string {
	if e.release == nil {
		return ""
	}
	return e.release.String()
}

// Type implements pflag.Value.
func (*Emulated) Type() string { return "version" }
