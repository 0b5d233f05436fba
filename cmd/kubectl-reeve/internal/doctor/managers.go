package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/stockflags"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/text"
	"github.com/reeve-k8s/reeve/staging/status"
)

const (
	editStock = "sudoedit /etc/kubernetes/manifests/kube-controller-manager.yaml  # on node %s, set --controllers=%s"
	// editReeve names the static pod. A unit's or a Deployment's flags are edited where those are.
	editReeve = "sudoedit /etc/kubernetes/manifests/reeve-controller-manager.yaml  # or wherever Reeve's flags are: %s"
	readLog   = "kubectl -n kube-system logs -l app.kubernetes.io/name=reeve  # or: journalctl -u reeve-controller-manager"
)

func (e *exam) reeves(context.Context) ([]Finding, error) {
	var findings []Finding
	for _, reeve := range e.Reeves {
		if reeve.Stale {
			namespace, name, _ := strings.Cut(reeve.Lease, "/")
			findings = append(findings, found(Error, "no-leader", "no replica has held Lease %s for %s. If that Reeve is gone for good: kubectl -n %s delete lease %s",
				reeve.Lease, text.Span(reeve.RenewedAt, e.Clock.Now()), namespace, name).fix(readLog))
			continue
		}
		for _, c := range reeve.Controllers {
			if c.State == status.Failing {
				findings = append(findings, found(Error, "controller-failing", "%s is failing: %s", c.Name, c.Reason).fix(readLog))
			}
		}
	}
	twice := controllers.All().Where(func(row controllers.Row) bool {
		return len(slices.DeleteFunc(e.reevesWith(row.Name), func(r managers.Reeve) bool { return !r.Runs(row.Name) })) > 1
	}).Names()
	if len(twice) > 0 {
		findings = append(findings, found(Error, "runs-twice", "the leaders of two Leases both run %s", text.Few(twice)).
			fix(editReeve, "in one of them, add -"+strings.Join(twice, ",-")+" to --controllers"))
	}
	return findings, nil
}

func (e *exam) stockControllers(context.Context) ([]Finding, error) {
	var findings []Finding
	shared := e.chosen.InStock()
	if e.Stock.Unseen() && len(shared) > 0 {
		findings = append(findings, found(Note, "stock-unseen", "kube-controller-manager runs, and its flags cannot be seen: Reeve runs %s only if named, and then stock must not",
			text.Few(shared.Names())).fix("pgrep -af kube-controller-manager  # on a control-plane machine; --controllers must have -%s", strings.Join(shared.Names(), ",-")))
	}
	for _, pod := range e.Stock.Pods {
		kept := shared.Where(pod.Runs)
		awaited := kept.Where(func(row controllers.Row) bool {
			return slices.ContainsFunc(e.reevesWith(row.Name), func(r managers.Reeve) bool { return !r.Stale })
		})
		switch {
		case len(awaited) > 0:
			findings = append(findings, found(Warning, "stock-still-runs", "kube-controller-manager on node %s still runs %s, so Reeve waits", pod.Spec.NodeName, text.Few(awaited.Names())).
				fix(editStock, pod.Spec.NodeName, pod.Without(awaited)))
		case len(kept) > 0:
			// To take them from stock now would leave them to nobody.
			findings = append(findings, found(Warning, "stock-still-runs", "kube-controller-manager on node %s still runs %s. Leave it so until a Reeve waits for that", pod.Spec.NodeName, text.Few(kept.Names())).
				fix("kubectl reeve manifests --static-pod --from-stock --controllers=%s", strings.Join(e.chosen.Names(), ",")))
		}
	}
	return findings, nil
}

// stockFlags compares with each Reeve that has the controller or, before there is one, with the defaults.
func (e *exam) stockFlags(context.Context) ([]Finding, error) {
	var findings []Finding
	var needed []string
	for _, flag := range stockflags.For(e.chosen) {
		reeves := e.reevesWith(flag.Controller)
		for _, pod := range e.Stock.Pods {
			theirs := flag.In(pod.Command)
			setting := "--" + flag.Name + "=" + theirs
			if len(reeves) == 0 && !flag.Same(theirs, flag.Default) {
				needed = append(needed, setting)
			}
			for _, reeve := range reeves {
				if ours, published := reeve.Settings[flag.Name]; published && !flag.Same(ours, theirs) {
					findings = append(findings, found(Warning, "flag-differs", "--%s is %q in kube-controller-manager on node %s, and %q in Reeve", flag.Name, theirs, pod.Spec.NodeName, ours).
						fix(editReeve, "set "+setting))
				}
			}
		}
	}
	if len(needed) > 0 {
		findings = append(findings, found(Note, "flag-needed", "kube-controller-manager has flags that Reeve will need too: %s", strings.Join(distinct(needed), " ")).
			fix("kubectl reeve manifests --static-pod --from-stock --controllers=%s", e.chosen.Flag()))
	}
	return findings, nil
}

// unattended finds work that no program does. All of stock's controllers have some, and an add-on has if its objects exist.
func (e *exam) unattended(ctx context.Context) ([]Finding, error) {
	needed := e.neededOfStock()
	for _, a := range addOns {
		if count, err := e.work(ctx, a); err != nil {
			return nil, err
		} else if count > 0 {
			needed = append(needed, a.controllers()...)
		}
	}

	var findings []Finding
	var off controllers.Set
	for _, row := range needed {
		switch words, attended := e.Runner(row); {
		case attended:
		case slices.ContainsFunc(e.reevesWith(row.Name), func(r managers.Reeve) bool { return !r.Stale }):
			findings = append(findings, found(Error, "nobody-runs", "nobody runs a controller that has work: %s", words).fix("kubectl reeve status"))
		default:
			off = append(off, row)
		}
	}
	if len(off) > 0 {
		finding := found(Error, "nobody-runs", "nobody runs %s", text.Few(off.Names()))
		if !e.Stock.Shows() && len(off.InStock()) == len(off) {
			finding.Severity, finding.Message = Warning, finding.Message+", unless a kube-controller-manager has neither a Lease nor a mirror pod"
		}
		findings = append(findings, finding.fix(editReeve, "run it with "+off.Flag()+" in --controllers"))
	}
	return findings, nil
}

// neededOfStock leaves out node IPAM, unless some manager is told to give Nodes their ranges.
func (e *exam) neededOfStock() controllers.Set {
	allocate := stockflags.Named(stockflags.AllocateNodeCIDRs)
	allocates := slices.ContainsFunc(e.Stock.Pods, func(pod managers.StockPod) bool { return allocate.Same(allocate.In(pod.Command), "true") }) ||
		slices.ContainsFunc(e.Reeves, func(r managers.Reeve) bool { return r.Settings[allocate.Name] == "true" })
	return controllers.All().InStock().Where(func(row controllers.Row) bool { return allocates || row.Name != controllers.NodeIPAM })
}
