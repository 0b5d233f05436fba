// Package stockflags knows the flags that must keep their value when a
// controller moves from kube-controller-manager to Reeve.
package stockflags

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/staging/roster"
	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// The flags that other packages ask for by name.
const (
	AllocateNodeCIDRs = "allocate-node-cidrs"
	RootCAFile        = "root-ca-file"
	// ServiceAccounts need not equal stock's. It is published since it decides which rights the daemon needs.
	ServiceAccounts = "use-service-account-credentials"
)

// Flag is one that changes what a controller writes, not only how fast.
type Flag struct {
	Name, Controller string
	// Default is the same in both programs.
	Default string
}

// Shared lists them.
var Shared = []Flag{
	{AllocateNodeCIDRs, controllers.NodeIPAM, "false"},
	{"cidr-allocator-type", controllers.NodeIPAM, "RangeAllocator"},
	{"cluster-cidr", controllers.NodeIPAM, ""},
	{"service-cluster-ip-range", controllers.NodeIPAM, ""},
	{"node-cidr-mask-size", controllers.NodeIPAM, "0"},
	{"node-cidr-mask-size-ipv4", controllers.NodeIPAM, "0"},
	{"node-cidr-mask-size-ipv6", controllers.NodeIPAM, "0"},
	{"node-monitor-period", controllers.NodeLifecycle, "5s"},
	{"node-monitor-grace-period", controllers.NodeLifecycle, "50s"},
	{"node-startup-grace-period", controllers.NodeLifecycle, "1m0s"},
	{"node-eviction-rate", controllers.NodeLifecycle, "0.1"},
	{"secondary-node-eviction-rate", controllers.NodeLifecycle, "0.01"},
	{"unhealthy-zone-threshold", controllers.NodeLifecycle, "0.55"},
	{"large-cluster-size-threshold", controllers.NodeLifecycle, "50"},
	{"terminated-pod-gc-threshold", controllers.PodGC, "12500"},
	{RootCAFile, controllers.RootCAPublisher, ""},
	{"endpoint-updates-batch-period", controllers.Endpoints, "0s"},
	{"max-endpoints-per-slice", controllers.EndpointSlice, "100"},
	{"endpointslice-updates-batch-period", controllers.EndpointSlice, "0s"},
}

// Named returns the flag of a name that is in Shared.
func Named(name string) Flag {
	return Shared[slices.IndexFunc(Shared, func(flag Flag) bool { return flag.Name == name })]
}

// For returns the flags of some controllers.
func For(set controllers.Set) []Flag {
	return slices.DeleteFunc(slices.Clone(Shared), func(flag Flag) bool { return !set.Has(flag.Controller) })
}

// Values returns what the daemon publishes of its flags, as one would type them.
func Values(flags *pflag.FlagSet) map[string]string {
	values := map[string]string{ServiceAccounts: flags.Lookup(ServiceAccounts).Value.String()}
	for _, flag := range Shared {
		values[flag.Name] = flags.Lookup(flag.Name).Value.String()
	}
	return values
}

// In returns the flag's value on one of stock's command lines, where the last mention counts.
func (f Flag) In(command stockpod.Command) string {
	values := command.Values(f.Name)
	if f.Name == AllocateNodeCIDRs {
		values = command.Switches(f.Name)
	}
	if len(values) == 0 {
		return f.Default
	}
	return values[len(values)-1]
}

// Same reports whether two values of the flag mean the same, as 1m and 60s do.
func (f Flag) Same(a, b string) bool { return f.canonical(a) == f.canonical(b) }

func (f Flag) canonical(value string) string {
	switch f.Name {
	case RootCAFile:
		// Each program may have its own copy of the file.
		return strconv.FormatBool(value != "")
	case AllocateNodeCIDRs:
		on, _ := strconv.ParseBool(value) // neither program starts with what does not parse
		return strconv.FormatBool(on)
	}
	if duration, err := time.ParseDuration(value); err == nil {
		return duration.String()
	}
	if number, err := strconv.ParseFloat(value, 64); err == nil {
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return strings.ToLower(strings.Join(roster.ListItems([]string{value}), ","))
}
