package doctor

import (
	"context"
	"slices"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/internal/refusals"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/managers"
	"github.com/reeve-k8s/reeve/staging/features"
)

// stockGates returns all that any of stock's pods turns on.
func (e *exam) stockGates() features.Flag {
	all := features.Flag{}
	for _, pod := range e.StockPods {
		gates := features.Flag{}
		for _, value := range pod.Command.Values("feature-gates") {
			_ = gates.Set(value) // stock does not start with one that cannot be parsed
		}
		for name, on := range gates {
			all[name] = all[name] || on
		}
	}
	return all
}

func (e *exam) refusedGates(context.Context) (findings []Finding, _ error) {
	const message = "kube-controller-manager has the feature gate %s on, and Reeve does not start with it"
	gates := e.stockGates()
	for _, gate := range refusals.Gates(gates) {
		finding := found(Note, "gate-refused", message, gate.Name).
			fix(editReeve, "add "+gate.Name+"=false to --feature-gates")
		if gate.Controller != "" && e.fallsToReeve(gate.Controller) && gates.State(gate.Gate, e.release) == features.On {
			finding = refusal("gate-refused", gate.Controller, message+", so its %s would do less", gate.Name, gate.Controller)
		}
		findings = append(findings, finding)
	}
	return findings, nil
}

// neededGates is for a controller that only a gate turns on in the server's release, so that no other check expects it.
func (e *exam) neededGates(context.Context) (findings []Finding, _ error) {
	gates := e.stockGates()
	for _, row := range controllers.All() {
		covered := slices.ContainsFunc(e.Reeves, func(r managers.Reeve) bool {
			return r.Runs(row.Name) || slices.Contains(r.Unused, row.Name)
		})
		if row.InRelease(e.release) || !gates[row.FeatureGate] || covered {
			continue
		}
		finding := found(
			Note,
			"gate-needed",
			"kube-controller-manager has the feature gate %s on, which Reeve needs too to run %s",
			row.FeatureGate,
			row.Name,
		).fix(editReeve, "add "+row.FeatureGate+"=true to --feature-gates, and name the controller in --controllers")
		if !slices.ContainsFunc(e.StockPods, func(pod managers.StockPod) bool { return pod.Command.Runs(row.Words()) }) {
			finding.Severity, finding.Message = Error, finding.Message+". Nobody runs it now"
		} else if !e.named.Has(row.Name) {
			continue
		}
		findings = append(findings, finding)
	}
	return findings, nil
}
