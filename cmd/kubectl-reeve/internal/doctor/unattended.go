package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

const (
	nobodyRuns   = "nobody-runs"
	readStockLog = "kubectl -n kube-system logs -l component=kube-controller-manager  # or: journalctl -u kube-controller-manager"
)

// unattended finds work that no program does. All of stock's controllers have some, and an add-on has if its objects exist.
func (e *exam) unattended(ctx context.Context) ([]Finding, error) {
	var findings []Finding
	var reported []string
	for _, u := range e.Unattended() {
		reported = append(reported, u.Controllers...)
		findings = append(findings, found(Error, nobodyRuns, "nobody runs %s: %s", strings.Join(u.Controllers, ", "), u.Reason).fix("%s", e.remedy(u)))
	}

	needed := e.Needed()
	for _, a := range addOns {
		if count, err := e.work(ctx, a); err != nil {
			return findings, err
		} else if count > 0 {
			needed = append(needed, a.controllers()...)
		}
	}
	var off controllers.Set
	for _, row := range needed {
		switch words, attended := e.Runner(row); {
		case attended || slices.Contains(reported, row.Name):
		case e.isOn(row):
			findings = append(findings, found(Error, nobodyRuns, "nobody runs a controller that has work: %s", words).fix("kubectl reeve status"))
		default:
			off = append(off, row)
		}
	}
	if len(off) > 0 {
		finding := found(Error, nobodyRuns, "nobody runs %s", strings.Join(off.Names(), ", "))
		// Of stock's controllers, only those are left of which it shows no trace.
		if len(off.InStock()) == len(off) {
			finding.Severity, finding.Message = Warning, finding.Message+", unless a kube-controller-manager has neither a Lease nor a mirror pod"
		}
		findings = append(findings, finding.fix(editReeve, "run it with "+off.Flag()+" in --controllers"))
	}
	return findings, nil
}

// isOn reports whether a Reeve that leads has a controller turned on.
func (e *exam) isOn(row controllers.Row) bool {
	return slices.ContainsFunc(e.reevesWith(row.Name), func(r managers.Reeve) bool { return !r.Stale })
}

func (e *exam) remedy(u stockpod.Unattended) string {
	ours := controllers.All().Where(func(row controllers.Row) bool { return slices.Contains(u.Controllers, row.Name) })
	switch {
	case len(ours) < len(u.Controllers):
		return readStockLog
	case slices.ContainsFunc(ours, e.isOn):
		return "kubectl reeve status  # it says what each one waits for"
	case e.inPlace:
		return "sudoedit /etc/kubernetes/manifests/kube-controller-manager.yaml  # on each machine, turn " + ours.Flag() + " on"
	}
	return fmt.Sprintf(editReeve, "add "+ours.Flag()+" to --controllers or, if nobody is meant to run that, to --unused-controllers")
}
