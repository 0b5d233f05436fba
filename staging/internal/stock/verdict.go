// Package stock keeps a controller from running while kube-controller-manager
// runs it too.
package stock

import (
	"fmt"
	"slices"
	"strings"
)

// Controller is a controller that kube-controller-manager also has.
type Controller struct {
	Name    string
	Aliases []string
	// Named is whether --controllers asks for it by name or group, not only by "*".
	Named bool
}

func (c Controller) words() []string { return append([]string{c.Name}, c.Aliases...) }

// Verdict is the guard's answer for one controller. The zero value lets it run.
type Verdict struct {
	// Hold, if set, is why the controller must wait.
	Hold string
	// Provisional marks a hold that only means that the guard has not seen enough.
	Provisional bool
	// Warning, if set, is why running it may be wrong.
	Warning string
}

// evidence is what shows of kube-controller-manager.
type evidence struct {
	pods []mirrorPod // sorted by name
	// holder holds stock's Lease. It is empty unless the Lease is being renewed.
	holder string
}

func judge(e evidence, c Controller) Verdict {
	pods := e.witnesses()
	for _, pod := range pods {
		if pod.controllers.Runs(c.words()) {
			return Verdict{Hold: pod.advice(c)}
		}
	}
	switch {
	case len(pods) > 0 || e.holder == "":
		return Verdict{}
	case c.Named:
		return Verdict{Warning: fmt.Sprintf(
			"kube-controller-manager is running and its flags cannot be seen: make sure that its --controllers has -%s", c.Name)}
	default:
		return Verdict{Hold: fmt.Sprintf(
			"kube-controller-manager is running and its flags cannot be seen: add -%[1]s to its --controllers, then name the controller here with --controllers='*,%[1]s'", c.Name)}
	}
}

// witnesses returns the mirror pods whose flags count. Deleting a mirror pod
// does not stop its process, so one that has vanished counts while the Lease is
// renewed, unless another is seen to be the holder. Otherwise a machine that
// was replaced would hold controllers back for ever.
func (e evidence) witnesses() []mirrorPod {
	holds := func(pod mirrorPod) bool { return sameHost(pod.node, e.holder) }
	accountedFor := e.holder == "" || slices.ContainsFunc(e.pods, holds)
	return slices.DeleteFunc(slices.Clone(e.pods), func(pod mirrorPod) bool { return pod.vanished && accountedFor && !holds(pod) })
}

// sameHost compares a node's name with a Lease holder, "<host name>_<UUID>".
// Either may carry a domain that the other lacks.
func sameHost(node, holder string) bool {
	host, _, _ := strings.Cut(strings.ToLower(holder), "_")
	return host == node || strings.HasPrefix(node, host+".") || strings.HasPrefix(host, node+".")
}
