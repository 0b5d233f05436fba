package managers

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/staging/resource"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// Stock is what shows of kube-controller-manager.
type Stock struct {
	Pods []StockPod
	// Live and Expired are both false if it has no Lease.
	Live, Expired bool
}

// StockPod is one of its mirror pods.
type StockPod struct {
	*corev1.Pod
	Command stockpod.Command
}

// FindStock reads stock's Lease and mirror pods.
func FindStock(ctx context.Context, c *kube.Cluster) (Stock, error) {
	var stock Stock
	var pods []*corev1.Pod
	for _, selector := range stockpod.Selectors() {
		list, err := c.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return stock, err
		}
		pods = append(pods, resource.Pointers(list.Items)...)
	}
	for _, pod := range slices.CompactFunc(kube.ByName(pods), func(a, b *corev1.Pod) bool { return a.UID == b.UID }) {
		if stockpod.IsMirror(pod) {
			stock.Pods = append(stock.Pods, StockPod{pod, stockpod.CommandOf(pod)})
		}
	}
	lease, err := kube.Optional(c.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, stockpod.LeaseName, metav1.GetOptions{}))
	if lease != nil && err == nil {
		stock.Live = isHeld(lease, c.Clock.Now())
		stock.Expired = !stock.Live
	}
	return stock, err
}

// Unseen reports whether stock runs with flags that cannot be read.
func (s Stock) Unseen() bool { return s.Live && len(s.Pods) == 0 }

// Shows reports whether there is any trace of stock. With none, it may still run, as in a k3s of one machine.
func (s Stock) Shows() bool { return s.Live || s.Expired || len(s.Pods) > 0 }

// Runs reports whether the pod's flags turn a controller on.
func (p StockPod) Runs(row controllers.Row) bool {
	return row.InStock && p.Command.Controllers().Runs(row.Words())
}

// Without returns the pod's --controllers once it has let a set go.
func (p StockPod) Without(set controllers.Set) string {
	return p.edit(set, stockpod.Controllers.Without)
}

// With returns the pod's --controllers once it has taken a set back.
func (p StockPod) With(set controllers.Set) string { return p.edit(set, stockpod.Controllers.With) }

func (p StockPod) edit(set controllers.Set, change func(stockpod.Controllers, []string) stockpod.Controllers) string {
	flag := p.Command.Controllers()
	for _, row := range set.InStock() {
		flag = change(flag, row.Words())
	}
	return flag.String()
}
