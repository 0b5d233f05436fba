package refusals

import (
	"slices"

	"github.com/reeve-k8s/reeve/cmd/internal/controllers"
	"github.com/reeve-k8s/reeve/staging/features"
)

// Gate is a feature gate that turns on behaviour which Reeve does not have.
type Gate struct {
	features.Gate
	// Controller is the one that would lack it. It is empty for the whole daemon.
	Controller string
}

var lackedGates = []Gate{
	{features.Gate{Name: "CoordinatedLeaderElection", Alpha: 31, Beta: 33}, ""},
	{features.Gate{Name: "WorkloadWithJob", Alpha: 36}, "job-controller"},
	{features.Gate{Name: "DRAWorkloadResourceClaims", Alpha: 36, Beta: 37}, controllers.ResourceClaim},
}

// Gates returns those that a flag turns on. The daemon does not start with any.
func Gates(flag features.Flag) []Gate {
	return slices.DeleteFunc(slices.Clone(lackedGates), func(gate Gate) bool {
		return flag.State(gate.Gate, controllers.NewestRelease) != features.On
	})
}
