package cluster

import (
	"context"
	"strings"
)

// PoolStatusGate is the flag with which stock answers ResourcePoolStatusRequests.
const PoolStatusGate = "--feature-gates=DRAResourcePoolStatus=true"

// ServePoolStatus restarts the API server with those requests turned on too, and reports whether its release has them as
// our types do.
func (c *Cluster) ServePoolStatus(ctx context.Context) (bool, error) {
	if newest, err := c.AtLeast(37); !newest {
		return false, err
	}
	c.KillAPIServer()
	c.moreGates += ",DRAResourcePoolStatus=true"
	c.moreAPIs = strings.TrimPrefix(c.moreAPIs+",resource.k8s.io/v1alpha3=true", ",")
	return true, c.StartAPIServer(ctx)
}
