package managers

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
	"github.com/reeve-k8s/reeve/staging/status"
)

// Survey is every manager that shows in a cluster. One that takes no Lease and has no mirror pod does not.
type Survey struct {
	Reeves []Reeve
	Stock  Stock
}

// Take looks for both programs, in kube-system only: any tenant can write a Lease elsewhere.
func Take(ctx context.Context, c *kube.Cluster) (s Survey, err error) {
	if s.Reeves, err = Reeves(ctx, c, metav1.NamespaceSystem); err == nil {
		s.Stock, err = FindStock(ctx, c)
	}
	return s, err
}

// Runner says who runs a controller or, if attended is false, why nobody does.
func (s Survey) Runner(row controllers.Row) (words string, attended bool) {
	if i := slices.IndexFunc(s.Reeves, func(r Reeve) bool { return r.Runs(row.Name) }); i >= 0 {
		if c, _ := s.Reeves[i].State(row.Name); c.State == status.Failing {
			return fmt.Sprintf("Reeve's %s is failing: %s", row.Name, c.Reason), true
		}
		return fmt.Sprintf("Reeve runs %s", row.Name), true
	}
	inStock := slices.ContainsFunc(s.Stock.Pods, func(pod StockPod) bool { return pod.Runs(row) })
	switch {
	case inStock && !s.Stock.Expired:
		return "kube-controller-manager runs " + row.Name, true
	case inStock:
		return fmt.Sprintf("%s is kube-controller-manager's, whose Lease has expired", row.Name), false
	case row.InStock && s.Stock.Unseen():
		return fmt.Sprintf("%s is left to kube-controller-manager, whose flags cannot be seen", row.Name), true
	}
	return s.absence(row), false
}

func (s Survey) absence(row controllers.Row) string {
	words := "Reeve does not run " + row.Name
	if row.InStock {
		words = "neither Reeve nor kube-controller-manager is seen to run " + row.Name
	}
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
