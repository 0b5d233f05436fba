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

// ServeGatedDevices restarts the API server so that it has DeviceTaintRules only in a version before v1, which it returns.
// From 1.37 on, it has PodGroups with ResourceClaims too.
func (c *Cluster) ServeGatedDevices(ctx context.Context) (version string, _ error) {
	newest, err := c.AtLeast(37)
	if err != nil {
		return "", err
	}
	c.KillAPIServer()
	version, c.moreGates, c.moreAPIs = "v1alpha3", ",DRADeviceTaints=true", "resource.k8s.io/v1alpha3=true"
	if newest {
		version, c.moreGates = "v1beta2", ",GenericWorkload=true,DRAWorkloadResourceClaims=true"
		c.moreAPIs = "scheduling.k8s.io/v1beta1=true,resource.k8s.io/v1beta2=true,resource.k8s.io/v1/devicetaintrules=false"
	}
	return version, c.StartAPIServer(ctx)
}
