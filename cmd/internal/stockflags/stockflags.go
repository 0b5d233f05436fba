// Package stockflags knows the flags that must keep their value when a
// controller moves from kube-controller-manager to Reeve.
package stockflags

import (
	"strings"

	"github.com/spf13/pflag"
)

// Shared names them. They change what a controller writes, not only how fast.
var Shared = []string{
	"allocate-node-cidrs", "cluster-cidr", "service-cluster-ip-range",
	"node-cidr-mask-size", "node-cidr-mask-size-ipv4", "node-cidr-mask-size-ipv6",
	"node-monitor-period", "node-monitor-grace-period", "node-startup-grace-period",
	"node-eviction-rate", "secondary-node-eviction-rate", "unhealthy-zone-threshold", "large-cluster-size-threshold",
	"terminated-pod-gc-threshold", "root-ca-file",
	"max-endpoints-per-slice", "endpoint-updates-batch-period", "endpointslice-updates-batch-period",
}

// Values returns the daemon's value for each, as one would type it.
func Values(flags *pflag.FlagSet) map[string]string {
	values := make(map[string]string, len(Shared))
	for _, name := range Shared {
		value := flags.Lookup(name).Value
		if list, ok := value.(pflag.SliceValue); ok {
			values[name] = strings.Join(list.GetSlice(), ",")
		} else {
			values[name] = value.String()
		}
	}
	return values
}
