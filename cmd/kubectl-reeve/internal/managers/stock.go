package managers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// StockPod is one kube-controller-manager whose flags are known.
type StockPod struct {
	stockpod.Pod
	// Spec is its mirror pod's, if it has one.
	Spec corev1.PodSpec
	Served
}

// StockPods reads stock's mirror pods.
func StockPods(ctx context.Context, c *kube.Cluster) ([]StockPod, error) {
	mirrors, err := stockpod.List(ctx, c)
	if err != nil {
		return nil, err
	}
	served, err := ReadServed(ctx, c)
	pods := make([]StockPod, len(mirrors))
	for i, mirror := range mirrors {
		pods[i] = newStockPod(mirror, served)
	}
	return pods, err
}

func newStockPod(mirror *corev1.Pod, served Served) StockPod {
	pod := stockpod.NewPod(mirror)
	if controllers.OnlyAddOns(pod.Command.Controllers()) { // as Reeve in stock's place reads it
		pod.Command = append(pod.Command, "--controllers=*")
	}
	return StockPod{Pod: pod, Spec: mirror.Spec, Served: served}
}

// Bare returns the pods as the kit takes them.
func Bare(pods []StockPod) []stockpod.Pod {
	bare := make([]stockpod.Pod, len(pods))
	for i, pod := range pods {
		bare[i] = pod.Pod
	}
	return bare
}

// evidenceOf adds stock's Lease to its pods, and what the daemons know.
func evidenceOf(ctx context.Context, c *kube.Cluster, pods []StockPod, reeves []Reeve) (stockpod.Evidence, error) {
	evidence := stockpod.Evidence{Pods: Bare(pods)}
	for _, reeve := range reeves {
		if hints := reeve.Stock; hints.Controllers != nil && (evidence.Controllers == nil || !reeve.Stale) {
			evidence.Controllers = hints.Controllers
		}
		if !reeve.Stale {
			evidence.Answers, evidence.Gone = evidence.Answers || reeve.Stock.Answers, evidence.Gone || reeve.Stock.Gone
			evidence.Caught = append(evidence.Caught, reeve.Stock.Caught...)
		}
	}
	lease, err := kube.Optional(
		c.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, stockpod.LeaseName, metav1.GetOptions{}),
	)
	if lease != nil && err == nil {
		if evidence.Expired = !isHeld(lease, c.Clock.Now()); !evidence.Expired {
			evidence.Holder = *lease.Spec.HolderIdentity
		}
	}
	return evidence, err
}

// Runs reports whether the pod's flags turn a controller on.
func (p StockPod) Runs(row controllers.Row) bool {
	return row.InStock && p.Serves(row) && p.Command.Runs(row.Words())
}

// Without returns the pod's --controllers once it has let a set go.
func (p StockPod) Without(set controllers.Set) string {
	return p.edit(set, stockpod.Controllers.Without)
}

// KeyAdvice returns what must be done besides, to follow the value that Without gives. It is mostly "".
func (p StockPod) KeyAdvice(set controllers.Set) string {
	if !set.Where(p.Runs).Has(stockpod.TokenController) {
		return ""
	}
	return ", and " + p.Command.Release([]string{stockpod.TokenController})
}

// With returns the pod's --controllers once it has taken a set back.
func (p StockPod) With(set controllers.Set) string { return p.edit(set, stockpod.Controllers.With) }

func (p StockPod) edit(set controllers.Set, change func(stockpod.Controllers, []string) stockpod.Controllers) string {
	flag := p.Command.Controllers()
	for _, row := range set.InStock().Where(p.Serves) {
		flag = change(flag, row.Words())
	}
	return flag.String()
}
