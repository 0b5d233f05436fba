// Package stockpod finds kube-controller-manager in a cluster, and reads its
// flags from its mirror pods.
package stockpod

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LeaseName is that of stock's Lease in kube-system.
const LeaseName = "kube-controller-manager"

// Selectors find stock's pods in kube-system: kubeadm and RKE2 set the first, kOps and Talos the second.
func Selectors() []string {
	return []string{"component=kube-controller-manager", "k8s-app=kube-controller-manager"}
}

// IsMirror reports whether a pod stands for a static pod.
func IsMirror(pod *corev1.Pod) bool {
	return metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey)
}

// Command is the words of a command line, without quotes.
type Command []string

// CommandOf returns what a pod's containers run.
func CommandOf(pod *corev1.Pod) Command {
	var words Command
	unquote := strings.NewReplacer(`"`, "", `'`, "")
	for _, container := range pod.Spec.Containers {
		for _, arg := range slices.Concat(container.Command, container.Args) {
			// Some installers wrap the whole command line in "sh -c".
			words = append(words, strings.Fields(unquote.Replace(arg))...)
		}
	}
	return words
}

// Values returns each value that is given to a flag, named without its dashes.
func (c Command) Values(flag string) []string {
	var values []string
	for i, word := range c {
		name, value, inline := strings.Cut(word, "=")
		if name != "--"+flag {
			continue
		}
		if !inline && i+1 < len(c) {
			value = c[i+1]
		}
		values = append(values, value)
	}
	return values
}

// Switches is Values for a boolean flag, which never takes the next word.
func (c Command) Switches(flag string) []string {
	explicit := slices.Clone(c)
	for i, word := range explicit {
		if word == "--"+flag {
			explicit[i] += "=true"
		}
	}
	return explicit.Values(flag)
}

// Controllers returns the value of --controllers, whose repeats add up.
func (c Command) Controllers() Controllers {
	values := c.Values("controllers")
	if values == nil {
		return Controllers{"*"}
	}
	return strings.Split(strings.Join(values, ","), ",")
}

// Controllers is stock's --controllers. Its methods take one controller's name, followed by its aliases.
type Controllers []string

func (c Controllers) String() string { return strings.Join(c, ",") }

// Runs applies stock's rule, by which the first mention of a controller decides.
func (c Controllers) Runs(names []string) bool {
	for _, item := range c {
		if name, off := strings.CutPrefix(item, "-"); slices.Contains(names, name) {
			return !off
		}
	}
	return slices.Contains(c, "*")
}

// Without turns a controller off, and keeps the entries about all others.
func (c Controllers) Without(names []string) Controllers {
	if !c.Runs(names) {
		return c
	}
	return append(c.others(names), "-"+names[0])
}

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
