package stockpod

import (
	"fmt"
	"slices"
	"strings"
)

// Program is stock's name, in messages.
const Program = "kube-controller-manager"

// Evidence is all that is known of kube-controller-manager. The daemon and the plugin draw the same conclusions from it.
type Evidence struct {
	// Pods are sorted by node.
	Pods []Pod
	// Holder is empty unless stock's Lease is being renewed.
	Holder string
	// Expired is set if that Lease exists, and is not being renewed.
	Expired bool
	// Ignored says, by controller, which undone work shows that it does not run.
	Ignored map[string]string
	Hints
}

// Hints are what a daemon knows of a stock that has no mirror pod.
type Hints struct {
	// Controllers is the value of --stock-controllers.
	Controllers Controllers `json:"controllers,omitempty"`
	// Answers is set if stock has answered the probe, or has written beside the daemon.
	Answers bool `json:"answers,omitempty"`
	// Caught are the controllers whose fields stock has written, whatever its flags seem to say.
	Caught []string `json:"caught,omitempty"`
	// Gone is set if stock was there, and the probe has since gone unanswered.
	Gone bool `json:"gone,omitempty"`
}

// Answer is whether stock runs a controller.
type Answer int

// The answers.
const (
	// NoTrace means that nothing shows of stock. It may still run, with no election.
	NoTrace Answer = iota
	// Unknown means that it runs, and its flags cannot be seen.
	Unknown
	Yes
	No
)

// Runs takes a controller's name, followed by its aliases. For No it also says why.
func (e Evidence) Runs(names []string) (answer Answer, reason string) {
	if reason := e.death(); reason != "" {
		return No, reason
	}
	if len(e.Pods) > 0 && !slices.Contains(e.Caught, names[0]) {
		answer, reason := e.podsRun(names)
		// A leader with no mirror pod may run what all the pods have let go.
		anyRuns := slices.ContainsFunc(e.Pods, func(pod Pod) bool { return pod.Command.Runs(names) })
		if anyRuns || !e.HolderHasNoPod() || e.Controllers != nil && !e.Controllers.Runs(names) {
			return answer, reason
		}
	}
	switch {
	case e.Ignored[names[0]] != "":
		return No, e.Ignored[names[0]]
	case slices.Contains(e.Caught, names[0]):
		return Yes, ""
	case e.Controllers != nil && e.Controllers.Runs(names):
		return Yes, ""
	case e.Controllers != nil:
		return No, "--stock-controllers says that " + Program + " has let go"
	case e.Holder != "" || e.Answers:
		return Unknown, ""
	}
	return NoTrace, ""
}

// HolderHasNoPod reports whether stock's leader is on a machine whose flags no mirror pod shows.
func (e Evidence) HolderHasNoPod() bool {
	return e.Holder != "" && !slices.ContainsFunc(e.Pods, func(pod Pod) bool { return pod.Holds(e.Holder) })
}

// death says why no stock manager can be at work, or is empty.
func (e Evidence) death() string {
	const expired = Program + "'s Lease has expired"
	switch {
	case e.Holder != "":
	case len(e.Pods) > 0 && len(e.atWork()) > 0:
	case len(e.Pods) > 0 && !e.Expired:
		return Program + " is not ready on " + nodesOf(e.Pods)
	case e.Expired && (len(e.Pods) > 0 || !e.Answers):
		return expired
	case e.Gone:
		return Program + " has gone"
	}
	return ""
}

// atWork returns the pods that may be running controllers now: the leader, and those that need no Lease.
func (e Evidence) atWork() []Pod {
	return slices.DeleteFunc(slices.Clone(e.Pods), func(pod Pod) bool {
		switch {
		case pod.usesLease() && e.Holder != "":
			return !e.HolderHasNoPod() && !pod.Holds(e.Holder)
		case pod.usesLease() && e.Expired:
			return true
		}
		return pod.Down
	})
}

func (e Evidence) podsRun(names []string) (Answer, string) {
	runs := func(pod Pod) bool { return pod.Command.Runs(names) }
	atWork := e.atWork()
	if slices.ContainsFunc(atWork, func(pod Pod) bool { return !pod.usesLease() && runs(pod) }) {
		return Yes, ""
	}
	// If node names differ from host names, any of them may be the leader.
	letGo := slices.DeleteFunc(slices.Clone(atWork), runs)
	left := slices.DeleteFunc(slices.Clone(e.Pods), func(pod Pod) bool { return !runs(pod) })
	switch {
	case len(atWork) > 0 && len(letGo) == 0:
		return Yes, ""
	case len(left) == 0:
		return No, Program + " has let go"
	case len(letGo) == 0:
		return No, Program + " is not ready on " + nodesOf(left)
	}
	return No, fmt.Sprintf("the switch is half done: %s has let go on %s, and has yet to on %s", Program,
		nodesOf(letGo), nodesOf(left))
}

func nodesOf(pods []Pod) string {
	nodes := make([]string, len(pods))
	for i, pod := range pods {
		nodes[i] = pod.Node
	}
	if len(nodes) == 1 {
		return "node " + nodes[0]
	}
	return "nodes " + strings.Join(nodes, ", ")
}

// HasSwitch reports whether any mirror pod has a boolean flag on.
func (e Evidence) HasSwitch(flag string) bool {
	return slices.ContainsFunc(e.Pods, func(pod Pod) bool { return pod.Command.Enabled(flag, false) })
}

// Unattended is some controllers that nobody runs, for one reason.
type Unattended struct {
	Controllers []string `json:"controllers"`
	Reason      string   `json:"reason"`
}

// Duties says which controllers somebody must run, and which of them a daemon sees to.
type Duties struct {
	// Shared are the needed controllers that the daemon has too, each as its name and aliases.
	Shared [][]string
	// Dropped are those that a daemon ran, and has stopped running without being told to.
	Dropped []string
	// Covered reports whether a daemon runs a controller, or nobody is meant to.
	Covered func(name string) bool
}

// Unattended returns the controllers that nobody runs. If stock is dead, that includes those which only it has.
func (e Evidence) Unattended(duties Duties) []Unattended {
	var all []Unattended
	noted := map[string]bool{}
	note := func(name, reason string) {
		if noted[name] || duties.Covered(name) {
			return
		}
		noted[name] = true
		i := slices.IndexFunc(all, func(u Unattended) bool { return u.Reason == reason })
		if i < 0 {
			i, all = len(all), append(all, Unattended{Reason: reason})
		}
		all[i].Controllers = append(all[i].Controllers, name)
	}

	if reason := e.death(); reason != "" {
		for _, names := range essential {
			if e.configured(names) {
				note(names[0], reason)
			}
		}
	}
	for _, names := range duties.Shared {
		switch answer, reason := e.Runs(names); answer {
		case No:
			if e.Expects(names) {
				note(names[0], reason)
			}
		case Yes:
			noted[names[0]] = true
		case NoTrace, Unknown:
		}
	}
	for _, name := range duties.Dropped {
		note(name, "an earlier leader did, and this one's --controllers neither turns that on nor off")
	}
	return all
}

// configured reports whether stock would run a controller if it were alive.
func (e Evidence) configured(names []string) bool {
	if len(e.Pods) == 0 {
		return e.Controllers == nil || e.Controllers.Runs(names)
	}
	return slices.ContainsFunc(e.Pods, func(pod Pod) bool { return pod.Command.Runs(names) })
}
