package stock

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// mirrorPod is what the guard keeps of one static kube-controller-manager.
type mirrorPod struct {
	name, node  string
	controllers stockpod.Controllers
	vanished    bool
}

func newMirrorPod(pod *corev1.Pod) mirrorPod {
	return mirrorPod{name: pod.Name, node: pod.Spec.NodeName, controllers: stockpod.CommandOf(pod).Controllers()}
}

// advice says how to make the pod let c go.
func (p mirrorPod) advice(c Controller) string {
	advice := fmt.Sprintf("kube-controller-manager runs it on node %s: set --controllers=%s in that static pod's manifest",
		p.node, p.controllers.Without(c.words()))
	if p.vanished {
		advice += fmt.Sprintf(" (mirror pod %s is gone, but the Lease is still renewed; if that machine is gone for good, restart this daemon)", p.name)
	}
	return advice
}
