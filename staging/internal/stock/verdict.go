// Package stock lets a controller run only on evidence that
// kube-controller-manager does not run it too.
package stock

import (
	"fmt"
	"maps"
	"slices"

	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// Controller is a controller that kube-controller-manager also has.
type Controller struct {
	Name    string
	Aliases []string
}

func (c Controller) words() []string { return append([]string{c.Name}, c.Aliases...) }

// Verdict is the guard's answer for one controller. The zero value lets it run.
type Verdict struct {
	// Hold, if set, is why the controller must wait.
	Hold string
	// Provisional marks a hold that only means that the guard has not seen enough.
	Provisional bool
	// Failed marks a hold for an error, without which the guard could see more.
	Failed bool
}

// mirrorPod is what the guard keeps of one static kube-controller-manager.
type mirrorPod struct {
	stockpod.Pod
	name     string
	vanished bool
}

// observations are all that the guard goes by.
type observations struct {
	pods []mirrorPod // sorted by name
	// holder holds stock's Lease. It is empty unless the Lease is being renewed.
	holder string
	// expired is set if that Lease has been seen, and is not being renewed.
	expired bool
	// seen is set once anything has shown of stock.
	seen bool
	// declared is the value of --stock-controllers, or nil.
	declared stockpod.Controllers
	probe    probeResult
	// caught describes, by controller, a write of stock's that only that controller makes.
	caught map[string]string
}

func judge(o observations, c Controller) Verdict {
	pods := o.witnesses()
	for _, pod := range pods {
		if pod.Command.Runs(c.words()) {
			answer, _ := o.evidence().Runs(c.words())
			return Verdict{Hold: pod.advice(c, answer == stockpod.Yes)}
		}
	}
	// A machine that is joining, or that runs stock as a unit, may lead with other flags than the pods have.
	podsShowAll := len(pods) > 0 && !o.evidence().HolderHasNoPod()
	switch {
	case !podsShowAll && o.declared.Runs(c.words()):
		return Verdict{
			Hold: fmt.Sprintf(
				"--stock-controllers has it turned on in kube-controller-manager: give that --controllers=%[1]s, and then this daemon --stock-controllers=%[1]s",
				o.declared.Without(c.words()),
			),
		}
	case o.caught[c.Name] != "":
		return Verdict{
			Hold: fmt.Sprintf(
				"kube-controller-manager runs it too, since %s: add -%s to its --controllers, and then restart this daemon%s",
				o.caught[c.Name],
				c.Name,
				o.flagAdvice(),
			),
		}
	case podsShowAll || o.declared != nil:
		return Verdict{}
	case len(pods) > 0:
		return o.unseen(c, "holds its Lease as "+o.holder+", whose host name is no mirror pod's Node")
	case o.holder != "":
		return o.unseen(c, "holds its Lease")
	case len(o.caught) > 0:
		return o.unseen(c, "has written beside this daemon")
	case o.probe.answered:
		return o.unseen(c, "has answered a probe")
	case o.probe.stood:
		return Verdict{}
	case o.probe.err != nil:
		return Verdict{
			Failed: true,
			Hold: fmt.Sprintf(
				"cannot probe for a kube-controller-manager that has no Lease: %v. Apply this release's roles, or restart this daemon%s",
				o.probe.err,
				o.flagAdvice(),
			),
		}
	}
	return Verdict{
		Provisional: true,
		Hold:        fmt.Sprintf("probing for a kube-controller-manager that has no Lease, which takes %s", probeTime),
	}
}

func (o observations) unseen(c Controller, sign string) Verdict {
	return Verdict{
		Hold: fmt.Sprintf(
			"kube-controller-manager is running (it %s) and its flags cannot be seen: add -%s to its --controllers, and then restart this daemon%s",
			sign,
			c.Name,
			o.flagAdvice(),
		),
	}
}

func (o observations) flagAdvice() string {
	if len(o.witnesses()) > 0 && !o.evidence().HolderHasNoPod() {
		return ""
	}
	return " with --stock-controllers set to kube-controller-manager's --controllers"
}

func (o observations) evidence() stockpod.Evidence {
	e := stockpod.Evidence{Holder: o.holder, Expired: o.expired}
	e.Controllers, e.Answers, e.Gone = o.declared, o.probe.answered ||
		len(o.caught) > 0, o.seen && o.probe.stood &&
		o.needsProbe()
	e.Caught = slices.Sorted(maps.Keys(o.caught))
	for _, pod := range o.witnesses() {
		e.Pods = append(e.Pods, pod.Pod)
	}
	return e
}

// needsProbe reports whether nothing else says anything of stock, or only a Lease that a stock with no election may have left.
func (o observations) needsProbe() bool {
	return len(o.witnesses()) == 0 && (o.declared == nil || o.expired) && o.holder == "" && len(o.caught) == 0
}

// witnesses returns the mirror pods whose flags count. Deleting a mirror pod
// does not stop its process, so one that has vanished counts while the Lease is
// renewed, unless another is seen to be the holder. Otherwise a machine that
// was replaced would hold controllers back for ever.
func (o observations) witnesses() []mirrorPod {
	holds := func(pod mirrorPod) bool { return pod.Holds(o.holder) }
	accountedFor := o.holder == "" || slices.ContainsFunc(o.pods, holds)
	return slices.DeleteFunc(slices.Clone(o.pods),
		func(pod mirrorPod) bool { return pod.vanished && accountedFor && !holds(pod) })
}

// advice says how to make the pod let c go.
func (p mirrorPod) advice(c Controller, stockRuns bool) string {
	state := "nobody runs it, and kube-controller-manager has yet to let it go"
	if stockRuns {
		state = "kube-controller-manager runs it"
	}
	advice := fmt.Sprintf("%s on node %s: %s in that static pod's manifest", state, p.Node, p.Command.Release(c.words()))
	if p.vanished {
		advice += fmt.Sprintf(
			" (mirror pod %s is gone, but the Lease is still renewed; if that machine is gone for good, restart this daemon)",
			p.name,
		)
	}
	return advice
}
