package app

import (
	"fmt"
	"maps"
	"slices"

	clientfeatures "k8s.io/client-go/features"
	"k8s.io/component-base/featuregate"
	logsapi "k8s.io/component-base/logs/api/v1"

	"github.com/reeve-k8s/reeve/cmd/internal/refusals"
	"github.com/reeve-k8s/reeve/staging/features"
	"github.com/reeve-k8s/reeve/staging/manager"
)

// These gates change what a controller does, and no field of its objects shows them.
var (
	hpaGeneration             = features.Gate{Name: "HPAGeneration", Beta: 37, Default: 37}
	hpaScaleToZero            = features.Gate{Name: "HPAScaleToZero", Alpha: 16, Beta: 37, Default: 37}
	maxUnavailableStatefulSet = features.Gate{Name: "MaxUnavailableStatefulSet", Alpha: 24, Beta: 35, Default: 37}
	mutableSuspendedJobs      = features.Gate{
		Name: "MutableSchedulingDirectivesForSuspendedJobs", Alpha: 35, Beta: 36, Default: 36,
	}
	claimUnusedSince    = features.Gate{Name: "PersistentVolumeClaimUnusedSinceTime", Alpha: 36, Beta: 37, Default: 37}
	draExtendedResource = features.Gate{Name: "DRAExtendedResource", Alpha: 34, Beta: 36, Default: 36, GA: 37}
)

func enabled(cc manager.ControllerContext, gate features.Gate) bool {
	return cc.AvailableResources.Feature(gate) == features.On
}

// applyGates refuses the gates that Reeve lacks, hands client-go its own, and returns those of logging.
func applyGates(flag features.Flag) (featuregate.FeatureGate, error) {
	if lacked := refusals.Gates(flag); len(lacked) > 0 {
		return nil, fmt.Errorf("--feature-gates turns on %s, which Reeve does not have: add %[1]s=false", lacked[0].Name)
	}
	// The others of client-go's stay, since the caches rely on them.
	if on, given := flag[string(clientfeatures.WatchListClient)]; given {
		clientfeatures.ReplaceFeatureGates(clientGates{Gates: clientfeatures.FeatureGates(), watchList: on})
	}
	logging := featuregate.NewFeatureGate()
	if err := logsapi.AddFeatureGates(logging); err != nil {
		return nil, err
	}
	known := slices.Collect(maps.Keys(logging.GetAll()))
	given := maps.Clone(flag)
	maps.DeleteFunc(given, func(name string, _ bool) bool { return !slices.Contains(known, featuregate.Feature(name)) })
	return logging, logging.SetFromMap(given)
}

type clientGates struct {
	clientfeatures.Gates
	watchList bool
}

func (g clientGates) Enabled(gate clientfeatures.Feature) bool {
	if gate == clientfeatures.WatchListClient {
		return g.watchList
	}
	return g.Gates.Enabled(gate)
}
