package stock

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// mirrorPod is what the guard keeps of one static kube-controller-manager.
type mirrorPod struct {
	name, node  string
	controllers []string
	vanished    bool
}

func newMirrorPod(pod *corev1.Pod) mirrorPod {
	var words []string
	for _, container := range pod.Spec.Containers {
		for _, arg := range slices.Concat(container.Command, container.Args) {
			// Some installers wrap the whole command line in "sh -c".
			words = append(words, strings.Fields(arg)...)
		}
	}
	return mirrorPod{name: pod.Name, node: pod.Spec.NodeName, controllers: controllersFlag(words)}
}

// controllersFlag returns the value of --controllers, whose repeats add up.
func controllersFlag(words []string) []string {
	var items []string
	unquote := strings.NewReplacer(`"`, "", `'`, "")
	for i, word := range words {
		name, value, inline := strings.Cut(unquote.Replace(word), "=")
		if name != "--controllers" {
			continue
		}
		if !inline && i+1 < len(words) {
			value = unquote.Replace(words[i+1])
		}
		items = append(items, strings.Split(value, ",")...)
	}
	if items == nil {
		return []string{"*"}
	}
	return items
}

// runs applies stock's rule, by which the first mention of a controller decides.
func (p mirrorPod) runs(c Controller) bool {
	for _, item := range p.controllers {
		name, off := strings.CutPrefix(item, "-")
		if c.answersTo(name) {
			return !off
		}
	}
	return slices.Contains(p.controllers, "*")
}

// advice says how to make the pod let c go.
func (p mirrorPod) advice(c Controller) string {
	others := slices.DeleteFunc(slices.Clone(p.controllers), c.answersTo)
	advice := fmt.Sprintf("kube-controller-manager runs it on node %s: set --controllers=%s in that static pod's manifest",
		p.node, strings.Join(append(others, "-"+c.Name), ","))
	if p.vanished {
		advice += fmt.Sprintf(" (mirror pod %s is gone, but the Lease is still renewed; if that machine is gone for good, restart this daemon)", p.name)
	}
	return advice
}

func (c Controller) answersTo(name string) bool {
	return name == c.Name || slices.Contains(c.Aliases, name)
}
