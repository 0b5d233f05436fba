package doctor

import (
	"context"
	"slices"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
)

const editManifest = "sudoedit /etc/kubernetes/manifests/kube-controller-manager.yaml  # on node %s, %s"

// machines checks that any machine of a control plane with Reeve in stock's place can take over from any other.
func (e *exam) machines(context.Context) ([]Finding, error) {
	machines := e.Machines()
	if machines == nil {
		return nil, nil
	}
	var findings []Finding
	var stock []string
	for i, pod := range e.StockPods {
		if !machines[i].Reeve {
			stock = append(stock, pod.Node)
		}
		if len(machines) > 1 && !pod.Command.Enabled("leader-elect", true) {
			findings = append(findings, found(Error, "runs-twice", "the manager on node %s takes no Lease, so it runs beside the leader", pod.Node).
				fix(editManifest, pod.Node, "set --leader-elect=true"))
		}
		lacks := controllers.All().Where(func(row controllers.Row) bool {
			return !pod.Runs(row) && slices.ContainsFunc(e.StockPods, func(other managers.StockPod) bool { return other.Runs(row) })
		})
		if len(lacks) > 0 {
			findings = append(findings, found(Error, "replicas-differ", "while node %s leads, nobody runs %s", pod.Node, text.Few(lacks.Names())).
				fix(editManifest, pod.Node, "give it the flags of the other machines"))
		}
	}
	if len(stock) == 0 {
		return findings, nil
	}
	mixed := found(Note, "mixed-control-plane", "kube-controller-manager still runs on node %s", text.Few(stock))
	for _, reeve := range e.Reeves {
		addOns := controllers.All().Where(func(row controllers.Row) bool { return !row.InStock && reeve.InPlace() && reeve.Runs(row.Name) })
		if len(addOns) > 0 {
			mixed.Severity, mixed.Message = Warning, mixed.Message+". While that leads, nobody runs "+text.Few(addOns.Names())
		}
	}
	return append(findings, mixed.fix("kubectl reeve manifests --kubeadm-patch")), nil
}
