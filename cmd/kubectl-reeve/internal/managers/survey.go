package managers

import (
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/staging/status"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// Survey is every manager that shows in a cluster. A Reeve that takes no Lease does not.
type Survey struct {
	Reeves    []Reeve
	StockPods []StockPod
	Stock     stockpod.Evidence
	Served
}

// Take looks for both programs, in kube-system only: any tenant can write a Lease elsewhere.
func Take(ctx context.Context, c *kube.Cluster) (s Survey, err error) {
	if s.Reeves, err = Reeves(ctx, c, metav1.NamespaceSystem); err != nil {
		return s, err
	}
	if s.Served, err = ReadServed(ctx, c); err != nil {
		return s, err
	}
	if s.StockPods, err = StockPods(ctx, c); err != nil {
		return s, err
	}
	s.Stock, err = evidenceOf(ctx, c, s.StockPods, s.Reeves)
	if len(s.StockPods) == 0 || s.Stock.HolderHasNoPod() {
		s.Stock.Ignored = s.ignoredWork(ctx, c)
		maps.Copy(s.Stock.Ignored, s.turnedOffInPlace())
	}
	return s, err
}

// AddIgnored adds what only undone work shows to a leader's list of what nobody runs.
func (s Survey) AddIgnored(r *Reeve) {
	for _, name := range slices.Sorted(maps.Keys(s.Stock.Ignored)) {
		listed := slices.ContainsFunc(
			r.Unattended,
			func(u stockpod.Unattended) bool { return slices.Contains(u.Controllers, name) },
		)
		if !listed && !s.unused(name) {
			r.Unattended = append(r.Unattended, stockpod.Unattended{Controllers: []string{name}, Reason: s.Stock.Ignored[name]})
		}
	}
}

// Needed returns those of stock's controllers, which Reeve has too, that somebody must run.
func (s Survey) Needed() controllers.Set {
	return controllers.All().InStock().Where(func(row controllers.Row) bool {
		hasJob := row.OnlyWith == "" || s.Stock.HasSwitch(row.OnlyWith) ||
			slices.ContainsFunc(s.Reeves, func(r Reeve) bool { return r.Settings[row.OnlyWith] == "true" })
		expected := s.Stock.Expects(row.Words()) ||
			slices.ContainsFunc(s.Reeves, func(r Reeve) bool { return r.Runs(row.Name) })
		return hasJob && expected && s.Serves(row) && !s.unused(row.Name)
	})
}

func (s Survey) unused(controller string) bool {
	return slices.ContainsFunc(s.Reeves, func(r Reeve) bool { return slices.Contains(r.Unused, controller) })
}

// Unattended returns the controllers that nobody is seen to run, though somebody should.
func (s Survey) Unattended() []stockpod.Unattended {
	duties := stockpod.Duties{Covered: func(name string) bool {
		return s.unused(name) || slices.ContainsFunc(s.Reeves, func(r Reeve) bool { return r.Runs(name) })
	}}
	for _, row := range s.Needed() {
		duties.Shared = append(duties.Shared, row.Words())
	}
	for _, reeve := range s.Reeves {
		duties.Dropped = append(duties.Dropped, reeve.Dropped...)
	}
	return s.Stock.Unattended(duties)
}

// Runner says who runs a controller or, if attended is false, why nobody does.
func (s Survey) Runner(row controllers.Row) (words string, attended bool) {
	if i := slices.IndexFunc(s.Reeves, func(r Reeve) bool { return r.Runs(row.Name) }); i >= 0 {
		if c, _ := s.Reeves[i].State(row.Name); c.State == status.Failing {
			return fmt.Sprintf("Reeve's %s is failing: %s", row.Name, c.Reason), true
		}
		return fmt.Sprintf("Reeve runs %s", row.Name), true
	}
	if !row.InStock {
		return s.absence(row, "Reeve does not run "+row.Name), false
	}
	if s.leadsInPlace() { // the leader's mirror pod is then Reeve's own, and every stock stands by
		return s.absence(row, fmt.Sprintf("nobody runs %s: %s", row.Name, offInPlace)), false
	}
	dropped := slices.ContainsFunc(s.Reeves, func(r Reeve) bool { return slices.Contains(r.Dropped, row.Name) })
	switch answer, reason := s.Stock.Runs(row.Words()); {
	case answer == stockpod.Yes && len(s.Stock.Pods) == 0 && !slices.Contains(s.Stock.Caught, row.Name):
		return fmt.Sprintf("%s is left to kube-controller-manager, as --stock-controllers has it", row.Name), true
	case answer == stockpod.Yes:
		return "kube-controller-manager runs " + row.Name, true
	case answer == stockpod.No:
		return fmt.Sprintf("nobody runs %s: %s, and %s", row.Name, reason, s.absence(row, "Reeve has it turned off")), false
	case dropped:
		return fmt.Sprintf(
			"nobody is seen to run %s: an earlier leader of Reeve's did, and this one has it turned off",
			row.Name,
		), false
	case answer == stockpod.Unknown:
		return fmt.Sprintf("%s is left to kube-controller-manager, whose flags cannot be seen", row.Name), true
	}
	return s.absence(row, "neither Reeve nor kube-controller-manager is seen to run "+row.Name), false
}

// UnheldLease returns the Lease for lack of whose holder nobody runs a controller, or "" if there is another cause.
func (s Survey) UnheldLease(row controllers.Row) (lease string) {
	stocks := len(s.StockPods) == 0 || slices.ContainsFunc(s.StockPods, func(pod StockPod) bool { return pod.Runs(row) })
	if row.InStock && stocks && s.Stock.Expired {
		lease = metav1.NamespaceSystem + "/" + stockpod.LeaseName
	}
	for _, reeve := range s.Reeves {
		switch c, on := reeve.State(row.Name); {
		case !on || c.State == status.Waiting && lease != "": // it has left the controller to stock
		case !reeve.Stale:
			return ""
		default:
			lease = reeve.Lease
		}
	}
	return lease
}

// absence says why Reeve does not run a controller. If none has it turned on, that is off.
func (s Survey) absence(row controllers.Row, off string) string {
	words := off
	for _, reeve := range s.Reeves {
		switch c, on := reeve.State(row.Name); {
		case !on:
		case reeve.Stale:
			words = fmt.Sprintf("%s is Reeve's, and no replica holds Lease %s", row.Name, reeve.Lease)
		case c.Reason != "":
			return fmt.Sprintf("Reeve's %s is %s: %s", row.Name, c.State, c.Reason)
		default:
			return fmt.Sprintf("Reeve's %s is %s", row.Name, c.State)
		}
	}
	return words
}
