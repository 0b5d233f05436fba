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
	"github.com/reeve-k8s/reeve/staging/stockpod"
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
		renew, readLog := "systemctl start reeve-credentials.service", readLog
		if reeve.InPlace() {
			renew, readLog = "kubeadm certs renew controller-manager.conf", readStockLog
		}
		if expiring := reeve.Expiring(e.Clock.Now()); expiring != "" {
			findings = append(findings, found(Warning, "credential-expiring", "%s", expiring).
				fix("%s  # on that machine, or renew it as you made it", renew))
		}
		if reeve.Stale {
			namespace, name, _ := strings.Cut(reeve.Lease, "/")
			findings = append(
				findings,
				found(
					Error,
					"no-leader",
					"no replica has held Lease %s for %s. If that Reeve is gone for good: kubectl -n %s delete lease %s",
					reeve.Lease,
					text.Span(reeve.RenewedAt, e.Clock.Now()),
					namespace,
					name,
				).fix("%s", readLog),
			)
			continue
		}
		for _, c := range reeve.Controllers {
			if c.State == status.Failing {
				findings = append(
					findings,
					found(Error, "controller-failing", "%s is failing: %s", c.Name, c.Reason).fix("%s", readLog),
				)
			}
		}
		if overdue := slices.DeleteFunc(
			slices.Clone(reeve.Controllers),
			func(c status.Controller) bool { return !c.Overdue() },
		); len(
			overdue,
		) > 0 {
			names := status.Report{Controllers: overdue}.Enabled()
			findings = append(
				findings,
				found(Error, "controller-waiting", "--controllers names %s, which cannot start. For %s: %s",
					strings.Join(names, ", "), overdue[0].Name, overdue[0].Reason).fix("kubectl reeve status"),
			)
		}
		for _, difference := range reeve.Differences() {
			findings = append(
				findings,
				found(
					Error,
					"replicas-differ",
					"%s",
					difference,
				).fix(editReeve, "give every replica of Lease "+reeve.Lease+" the same"),
			)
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
	stockRuns := (e.Stock.Holder != "" || e.Stock.Answers) && !e.Swapped()
	if len(e.StockPods) == 0 && stockRuns && e.Stock.Controllers == nil && len(shared) > 0 {
		findings = append(
			findings,
			found(
				Note,
				"stock-unseen",
				"kube-controller-manager runs, and its flags cannot be seen, so Reeve needs --stock-controllers to run %s",
				text.Few(shared.Names()),
			).
				fix("pgrep -ax kube-controller | kubectl reeve manifests --controllers=%s --from-stock=- >/dev/null"+
					"  # on a control-plane machine", e.chosen.Flag()),
		)
	}
	for _, pod := range e.StockPods {
		kept := shared.Where(pod.Runs)
		awaited := kept.Where(func(row controllers.Row) bool {
			return slices.ContainsFunc(e.reevesWith(row.Name), func(r managers.Reeve) bool { return !r.Stale })
		})
		switch {
		case len(awaited) > 0:
			findings = append(
				findings,
				found(
					Warning,
					"stock-still-runs",
					"kube-controller-manager on node %s has yet to let go of %s, so Reeve waits",
					pod.Node,
					text.Few(awaited.Names()),
				).
					fix(editStock, pod.Node, pod.Without(awaited)+pod.KeyAdvice(awaited)),
			)
		case len(kept) > 0:
			// To take them from stock now would leave them to nobody.
			findings = append(
				findings,
				found(
					Warning,
					"stock-still-runs",
					"kube-controller-manager on node %s still has %s. Leave it so until a Reeve waits for that",
					pod.Node,
					text.Few(kept.Names()),
				).
					fix("kubectl reeve manifests --static-pod --from-stock --controllers=%s", strings.Join(e.chosen.Names(), ",")),
			)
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
		for _, pod := range e.StockPods {
			if flag.Name == stockpod.ServiceAccountKeyFile && !pod.Command.HasKeyFor(flag.Controller) {
				continue // that is how stock lets the token controller go
			}
			theirs := flag.In(pod.Command)
			setting := "--" + flag.Name + "=" + theirs
			if len(reeves) == 0 && !flag.Same(theirs, flag.Default) {
				needed = append(needed, setting)
			}
			for _, reeve := range reeves {
				if ours, published := reeve.Settings[flag.Name]; published && !flag.Same(ours, theirs) {
					findings = append(
						findings,
						found(
							Warning,
							"flag-differs",
							"--%s is %q in kube-controller-manager on node %s, and %q in Reeve",
							flag.Name,
							theirs,
							pod.Node,
							ours,
						).
							fix(editReeve, "set "+setting),
					)
				}
			}
		}
	}
	if len(needed) > 0 {
		findings = append(
			findings,
			found(
				Note,
				"flag-needed",
				"kube-controller-manager has flags that Reeve will need too: %s",
				strings.Join(distinct(needed), " "),
			).
				fix("kubectl reeve manifests --static-pod --from-stock --controllers=%s", e.chosen.Flag()),
		)
	}
	return findings, nil
}
