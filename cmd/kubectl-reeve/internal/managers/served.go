package managers

import (
	"context"
	"fmt"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/cmd/kubectl-reeve/internal/kube"
)

// Served says which controllers a cluster can have. The zero value has none that need a feature gate.
type Served struct {
	gated controllers.Set
}

// ReadServed asks the API server.
func ReadServed(ctx context.Context, c *kube.Cluster) (s Served, _ error) {
	for _, row := range controllers.All().Where(controllers.Row.Gated) {
		for _, resource := range row.GatedVersions() {
			if served, err := c.Serves(ctx, resource); err != nil {
				return s, fmt.Errorf("discovering %s: %w", resource.GroupResource(), err)
			} else if served {
				s.gated = append(s.gated, row)
				break
			}
		}
	}
	err := s.dropUnreleased(c)
	return s, err
}

// dropUnreleased leaves out the controllers that the server is too old for.
func (s *Served) dropUnreleased(c *kube.Cluster) error {
	release, err := c.Release()
	s.gated = s.gated.Where(func(row controllers.Row) bool { return row.InRelease(release) })
	return err
}

// Serves reports whether a controller exists here. Stock refuses to start if --controllers names one that it lacks.
func (s Served) Serves(row controllers.Row) bool { return !row.Gated() || s.gated.Has(row.Name) }
